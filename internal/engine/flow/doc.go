// Package flow runs workflows: graphs of typed steps whose results are cached by
// content. It knows nothing of lasers.
//
// [Parse] reads a [Workflow]. [Kinds.Build] checks it and expands its sweeps into a
// [Graph], or says everything that is wrong with it. An [Engine] then runs the graph,
// or says what a run would do.
//
// A step's key is the hash of its kind, that kind's code, its parameters and the
// digests of its inputs, with what it turned out to use when it ran: measured records, and all that a
// user's program read. Nothing else decides whether it runs.
package flow
