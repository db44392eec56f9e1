// Cellhost answers the calls of one notebook cell that was linked without the engine. See package cell.
package main

import (
	"os"

	"github.com/laseflow/laseflow/internal/kernel/cell"
	"github.com/laseflow/laseflow/internal/project/host"
)

func main() {
	server := cell.NewServer(os.Stdout)
	os.Stdout = os.Stderr // so that nothing else can write among the messages
	host.Show = server.Show
	server.Serve(os.Stdin, host.Answer)
}
