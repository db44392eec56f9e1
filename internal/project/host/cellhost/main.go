// Cellhost answers the calls of one notebook cell that was linked without the engine. See package cell.
package main

import (
	"os"

	"github.com/laseflow/laseflow/internal/project/host"
)

func main() {
	messages := os.Stdout
	os.Stdout = os.Stderr // so that nothing else can write among them
	host.Serve(os.Stdin, messages)
}
