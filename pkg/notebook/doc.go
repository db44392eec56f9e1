// Package notebook runs workflows and shows their results in the cells of a GoNB notebook.
//
//	%%
//	run := notebook.Run("microring", notebook.Set("sn.epochs", 50))
//	run.Show("profiles")
//
// Every cell is a new process, and the cache, which is the command line's, carries results
// from one to the next. A [Workflow] only describes what to run, so it may be kept in a
// package variable, which later cells see.
//
// No function returns an error. One that fails prints a message and ends the cell, with
// exit status 1. Outside a notebook, tables are printed as text and pictures are left out.
package notebook
