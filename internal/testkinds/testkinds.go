// Package testkinds holds small step kinds for testing and timing the engine.
//
// Where the variable TESTKINDS_DIR names a folder, each step that runs adds its label to
// the file "ran" there, and then waits while the file "hold-LABEL" exists.
package testkinds

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/laseflow/laseflow/pkg/flow/task"
)

// All returns the kinds.
func All() []task.Kind {
	return []task.Kind{
		task.Define("number", "A number, with as much padding as is asked for.", number),
		task.Define("read", "The sum of the numbers in some files.", read),
		task.Define("add", "A sum, perhaps modulo something.", add),
		task.Define("negate", "The negative of a number.", negate),
		task.Define("iterate", "A long computation with checkpoints.", iterate),
		task.Define("print", "A number as a file.", printOut),
		task.Define("collect", "The points of a sweep as text.", collect).Placed(task.Light),
		task.Define("dial", "A number that only this machine can read.", number).Placed(task.Attached),
		task.Define("clock", "The time, which no two runs agree on.", clock),
	}
}

// Number is the result of most kinds.
type Number struct {
	Value   float64 `metric:"" unit:"nm"`
	Padding []uint8
}

// Text is the result of the others.
type Text struct {
	Text  string
	Files []task.Output
}

type common struct {
	Label string // names the step in TESTKINDS_DIR
	Fault string `default:"none" oneof:"none error panic"`
}

func (c common) begin(ctx task.Context) error {
	if dir := os.Getenv("TESTKINDS_DIR"); dir != "" && c.Label != "" {
		log, err := os.OpenFile(filepath.Join(dir, "ran"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o666)
		if err != nil {
			return err
		}
		fmt.Fprintln(log, c.Label)
		_ = log.Close()
		for ctx.Err() == nil {
			if _, err := os.Stat(filepath.Join(dir, "hold-"+c.Label)); err != nil {
				break
			}
			time.Sleep(2 * time.Millisecond)
		}
	}
	switch c.Fault {
	case "error":
		return errors.New("told to fail")
	case "panic":
		panic("told to panic")
	}
	return ctx.Err()
}

type numberParams struct {
	common
	Value   float64   `default:"0.001" min:"-1e9" max:"1e9"` // the number
	Seed    int       `default:"1"`                          // is added to it
	Padding int       `min:"0" max:"100000000"`
	Extras  []float64 // are added too
}

func (p numberParams) Check() error {
	if len(p.Extras) > 3 {
		return errors.New("three extras are enough")
	}
	return nil
}

func number(ctx task.Context, _ task.None, p numberParams) (Number, error) {
	n := Number{Value: p.Value + float64(p.Seed-1), Padding: make([]uint8, p.Padding)}
	for _, extra := range p.Extras {
		n.Value += extra
	}
	return n, p.begin(ctx)
}

type readParams struct {
	common
	File task.Path `required:""`
	Also task.Path
}

func read(ctx task.Context, _ task.None, p readParams) (Number, error) {
	var n Number
	err := p.begin(ctx)
	for _, name := range append(p.File.Files, p.Also.Files...) {
		text, failure := os.ReadFile(name)
		value, _ := strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
		n.Value, err = n.Value+value, errors.Join(err, failure)
	}
	return n, err
}

type addParams struct {
	common
	Modulo float64 `min:"0"`
	Seed   int     `default:"1"`
}

func add(ctx task.Context, in struct{ Terms []Number }, p addParams) (Number, error) {
	sum := Number{Value: float64(p.Seed - 1)}
	for _, term := range in.Terms {
		sum.Value += term.Value
	}
	if p.Modulo > 0 {
		sum.Value = math.Mod(sum.Value, p.Modulo)
	}
	return sum, p.begin(ctx)
}

type negateInputs struct {
	Of   Number
	Plus Number `optional:""`
}

func negate(ctx task.Context, in negateInputs, p addParams) (Number, error) {
	return Number{Value: float64(p.Seed-1) + in.Plus.Value - in.Of.Value}, p.begin(ctx)
}

type iterateParams struct {
	common
	Epochs int `default:"20" min:"1"`
	Pause  int // milliseconds in each epoch
}

// iterate follows the logistic map, so that any slip in resuming shows in the result.
func iterate(ctx task.Context, _ task.None, p iterateParams) (Number, error) {
	state := struct {
		Epoch int
		X     float64
	}{X: 0.3}
	ctx.Resume(&state)
	for state.Epoch < p.Epochs {
		epoch := p.common
		epoch.Label += strconv.Itoa(state.Epoch)
		if err := epoch.begin(ctx); err != nil && ctx.Err() == nil {
			return Number{}, err
		}
		time.Sleep(time.Duration(p.Pause) * time.Millisecond)
		state.Epoch, state.X = state.Epoch+1, 3.99*state.X*(1-state.X)
		ctx.Progress(state.Epoch, p.Epochs)
		ctx.Loss(state.X)
		if err := ctx.Checkpoint(&state); err != nil {
			return Number{}, err
		}
	}
	return Number{Value: state.X}, nil
}

type printParams struct {
	common
	Prefix string
	Suffix string `default:".txt"`
}

func printOut(ctx task.Context, in struct{ Of Number }, p printParams) (Text, error) {
	text := fmt.Sprint(p.Prefix, in.Of.Value)
	if in.Of.Value < 0 {
		ctx.Warn("%v is negative", in.Of.Value)
	}
	return Text{text, []task.Output{{Suffix: p.Suffix, Data: []byte(text)}}}, p.begin(ctx)
}

func collect(_ task.Context, in struct{ Points []task.Point }, _ task.None) (Text, error) {
	return Text{Text: fmt.Sprint(in.Points)}, nil
}

func clock(ctx task.Context, _ task.None, p common) (Number, error) {
	return Number{Value: float64(time.Now().UnixMicro())}, p.begin(ctx)
}
