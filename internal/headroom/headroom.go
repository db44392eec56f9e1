// Package headroom keeps the garbage collector from running while the heap is small.
// A run with nothing to do would otherwise spend an eighth of its time on four collections.
//
// The collector starts when the heap has doubled, so this package holds a block that is never touched,
// and so takes up no memory. It imports nothing, which puts it before the libraries' initialisers.
package headroom

var ballast []byte //nolint:unused // it only has to stay

func init() { ballast = make([]byte, 32<<20) }
