package notebook

import (
	"fmt"
	"os"

	"github.com/janpfeifer/gonb/gonbui/protocol"

	"github.com/laseflow/laseflow/internal/kernel/cell"
)

// ask has the engine carry a call out.
func ask(call cell.Call) cell.Reply {
	reply, err := answer(call)
	check(err)
	return reply
}

// exit ends the cell. Tests replace it.
var exit = os.Exit

// check ends the cell with a message, where there is an error.
func check(err error) {
	if err == nil {
		return
	}
	message := cell.InItsTerms(err.Error())
	if dir := os.Getenv(protocol.GONB_TMP_DIR_ENV); dir != "" {
		message = forGoNB(message, dir)
	}
	if line := earlierDeclaration(); line != "" {
		message += fmt.Sprintf("\nThis comes from `%s` in an earlier cell, which every cell computes again. Correct that cell, or forget the variable with %%rm.", line)
	}
	fmt.Fprintln(os.Stderr, message)
	exit(1)
}
