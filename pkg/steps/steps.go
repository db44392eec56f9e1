// Package steps holds the types of the results that laseflow's step kinds give, for your own
// kinds to take and to give, and for notebook.Get. The step reference lists their datasets.
//
// A result is a file format, made of plain values. This package imports no science and no cgo,
// so a kind that names a result does not depend on the code that made it. Where a result must act,
// as a [Device] or a [Designer] does, an adapter beside its kind supplies the methods.
package steps
