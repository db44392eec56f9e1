package steps

import (
	"errors"
	"fmt"
	"slices"

	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/h5"
)

// Device is a laser, simulated or real, that can be pumped with patterns.
type Device interface {
	// Shoot takes one run of shots, with a reference before the first, after every
	// ReferenceEvery and after the last. Asking again gives the same shots: a real
	// device answers from its record of the same patterns and take. So a step that
	// measures in rounds resumes by replaying them, and a round that repeats an
	// earlier one's patterns must be TiedToAge.
	Shoot(ctx task.Context, request ShotRequest) (Shots, error)
}

// ShotRequest is a run of shots to take.
type ShotRequest struct {
	Patterns       h5.Array[uint8] // [n, rows, cols] of 0 and 1
	ReferenceEvery int             // 0 for none between the first and the last
	Take           int             // another take gives fresh shots
	Fired          int             // the shots that the sample has taken before, references aside

	// TiedToAge asks for the sample as it is after Fired shots, as a round of a closed loop does.
	// Shots of the same patterns and take from any other age then do not answer.
	TiedToAge bool
}

// Check refuses a request that no device can serve.
func (r ShotRequest) Check() error {
	if len(r.Patterns.Shape) != 3 || len(r.Patterns.Data) == 0 {
		return errors.New("there are no patterns to fire")
	}
	if i := slices.IndexFunc(r.Patterns.Data, func(pixel uint8) bool { return pixel > 1 }); i >= 0 {
		return fmt.Errorf("pattern %d holds the value %d, but a pixel is 0 or 1", i/len(r.Patterns.Row(0)), r.Patterns.Data[i])
	}
	return nil
}

// Instrument is a real laser, and goes wherever a [Device] does. Its shots are kept in measurements/, beside the workflow.
type Instrument struct {
	Command   []string // the program that speaks the instrument protocol, as a list of words
	Sample    string   // the name of the chip and its alignment
	Timeout   float64  `unit:"s"` // how long to wait for the hello and the first shot
	Simulated bool     // the program is a virtual rig
	Tolerance float64  `added:"0.1"` // the share by which the light may have changed when a measurement resumes
}
