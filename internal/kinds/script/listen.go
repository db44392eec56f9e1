package script

import (
	"bufio"
	"fmt"
	"strings"
)

// listen hands each message that a program writes to the pipe of that name to hear. Stop
// returns once all that was written before has been heard. A message ends in the given byte.
func (j *job) listen(name string, end byte, hear func(message string)) (stop func(), err error) {
	pipe, err := j.openPipe(name)
	if err != nil {
		return nil, err
	}
	last := "the end of " + j.scratch
	heard := make(chan struct{})
	go func() {
		defer close(heard)
		for messages := bufio.NewReader(pipe); ; {
			message, err := messages.ReadString(end)
			message = strings.TrimSuffix(message, string(end))
			if err != nil || strings.HasSuffix(message, last) { // a killed program may have left half a message before it
				return
			}
			hear(message)
		}
	}()
	return func() {
		_, _ = fmt.Fprintf(pipe, "%s%c", last, end)
		<-heard
		_ = pipe.Close()
	}, nil
}

// hearProgress reads "DONE TOTAL".
func (j *job) hearProgress(text string) {
	var done, total int
	if _, err := fmt.Sscan(text, &done, &total); err == nil && total > 0 {
		j.Progress(min(max(done, 0), total), total)
	}
}
