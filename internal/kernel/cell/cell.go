// Package cell holds what a notebook's cell asks of the engine, and what it gets back.
//
// Every cell is linked anew, and linking the engine and the science would take most of its time. So a
// cell that brings no kinds of its own links only this package, and a program that the kernel has built
// once answers its calls: see [Process]. In all other programs, package host answers them directly.
package cell

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/janpfeifer/gonb/gonbui"
	"github.com/janpfeifer/gonb/gonbui/protocol"

	"github.com/laseflow/laseflow/internal/engine/store"
	"github.com/laseflow/laseflow/pkg/figure"
	"github.com/laseflow/laseflow/pkg/flow/task"
)

// Verb says what a call asks for.
type Verb string

// These verbs concern the call's Workflow and Steps.
const (
	Run        Verb = "run"         // the reply has a Run
	RunQuietly Verb = "run quietly" // the same, without a word on the steps that were cached
	RunAndShow Verb = "run and show"
	Status     Verb = "status"
	Graph      Verb = "graph"
)

// These concern the results of the call's Run.
const (
	Show   Verb = "show"   // Steps
	Browse Verb = "browse" // Step, Numbers
	Export Verb = "export" // Step, File, Datasets
	List   Verb = "list"   // Step; the reply has Points
	Find   Verb = "find"   // Step; the reply has a Result
	Mend   Verb = "mend"   // the same, after computing a damaged result again
	Forget Verb = "forget" // no later call names them
)

// Draw shows the call's Drawing.
const Draw Verb = "draw"

// Call is one request. Its verb says which of the other fields count.
type Call struct {
	Verb     Verb
	Workflow Workflow
	Run      int
	Steps    []string
	Step     string
	Numbers  []int
	File     string
	Datasets []string
	Drawing  Drawing
}

// Reply is the answer to a call.
type Reply struct {
	Run    int // names the results in later calls; never 0
	Points []string
	Result store.Result
	Type   string // of the result, in Go
}

// Workflow is a workflow and the options that a cell gave it.
type Workflow struct {
	Name    string
	IsEmpty bool // it has only the added steps
	Added   []Step
	Set     []string
	Kinds   []task.Kind `json:"-"` // a cell that has any is its own host

	Cache, Out, Backend   string
	Jobs                  int
	Measure, AllowScripts bool
}

// Step is a step that a cell adds, with its definition in YAML.
type Step struct{ Name, Definition string }

// Drawing is a figure that a cell has drawn.
type Drawing struct {
	Name, Caption string
	SVG, PNG      []byte
	Warnings      []string
}

// DrawingOf renders a figure for the screen.
func DrawingOf(drawn figure.Figure, style figure.Style, name string) (Drawing, error) {
	style.Width = cmp.Or(style.Width, figure.DoubleColumn)
	style.DPI = 150
	files, err := drawn.Render(style)
	if err != nil {
		return Drawing{}, err
	}
	return Drawing{Name: name, Caption: files.Caption, SVG: files.SVG, PNG: files.PNG, Warnings: files.Warnings}, nil
}

// Display is a block of a cell's output.
type Display struct {
	ID   string // if it is set, the block replaces the earlier one that had it
	HTML string
	PNG  []byte // in place of HTML
	Text string // for readers that can show neither
}

// Show sends the block to the notebook. Outside one, it prints the text.
func (d Display) Show() {
	if !gonbui.IsNotebook {
		fmt.Print(d.Text)
		return
	}
	forms := map[protocol.MIMEType]any{protocol.MIMETextPlain: d.Text}
	if d.PNG != nil {
		forms[protocol.MIMEImagePNG] = d.PNG
	} else {
		forms[protocol.MIMETextHTML] = d.HTML
	}
	gonbui.SendData(&protocol.DisplayData{DisplayID: d.ID, Data: forms})
	gonbui.Sync() // so that it is neither lost at exit nor overtaken by what the cell prints
}

// InItsTerms turns the flags that the engine's messages name into package notebook's calls.
func InItsTerms(message string) string {
	return strings.NewReplacer("--measure", "notebook.Measure()", "--set ", "Set ").Replace(message)
}
