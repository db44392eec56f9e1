package flow

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/laseflow/laseflow/internal/engine/store"
	"github.com/laseflow/laseflow/internal/engine/uses"
)

// PinsFile lists the results in a folder of pinned ones.
const PinsFile = "pins.json"

// Pins are results that came with a workflow. A step uses one whatever has happened to
// the code since, so long as its kind, inputs and the parameters that anyone chose are the same.
type Pins struct {
	Format int    `json:"format"`
	Build  string `json:"build"` // of the laseflow that packed them
	Steps  []Pin  `json:"steps"`
	Dir    string `json:"-"`

	indexes sync.Map // of a comparison, as text, to func() map[store.Key][]Pin
}

// Pin is one pinned result.
type Pin struct {
	Step   string            `json:"step"`
	Key    store.Key         `json:"key"`
	Recipe store.Recipe      `json:"recipe"`
	Chosen map[string]string `json:"chosen"` // the parameters that were not left to their defaults, as written

	// Unpacked has what the step's program would have listed and looked for in the folder, as that was
	// unpacked. An archive holds only the files that were read, so this is not what its author's found.
	Unpacked uses.States `json:"unpacked,omitempty"`
}

// surroundings are the states in the workflow's folder under which a pinned program's result stands.
func (pin Pin) surroundings() uses.States {
	states := uses.States{}
	maps.Copy(states, uses.States(pin.Recipe.Uses).Only(uses.File))
	maps.Copy(states, pin.Unpacked)
	return states
}

// NoteUnpacked fills in each pin's Unpacked from the folder around the pins.
func (p *Pins) NoteUnpacked(ctx context.Context) error {
	prober := uses.NewProber(nil, filepath.Dir(p.Dir)) // it reads no file, and so needs no store
	for i, pin := range p.Steps {
		p.Steps[i].Unpacked = prober.States(ctx, uses.States(pin.Recipe.Uses).Local().Only(uses.Entry, uses.Glob).Names())
	}
	listing, err := json.MarshalIndent(p, "", " ")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(p.Dir, PinsFile), listing, 0o666)
}

// NewPin pins a node's result.
func NewPin(n *Node, result store.Result) Pin {
	pin := Pin{Step: n.Name, Key: result.Key, Recipe: result.Recipe, Chosen: map[string]string{}}
	for name := range n.settings {
		pin.Chosen[name] = n.values[name]
	}
	return pin
}

// PinsDir is the folder of a workflow's pinned results.
func PinsDir(workflowPath string) string {
	return strings.TrimSuffix(workflowPath, filepath.Ext(workflowPath)) + ".pinned"
}

// Check reads the whole of pinned result i, and says what is wrong with it.
func (p *Pins) Check(i int) error {
	result, err := store.ReadFile(filepath.Join(p.Dir, store.FileName(p.Steps[i].Key)))
	if err != nil {
		return err
	}
	return result.Check()
}

// LoadPins reads the pins in a folder. Where there are none it returns nil.
func LoadPins(dir string) (*Pins, error) {
	path := filepath.Join(dir, PinsFile)
	text, err := os.ReadFile(path)
	if isMissing(err) {
		return nil, nil
	}
	pins := &Pins{Dir: dir}
	if err == nil {
		err = json.Unmarshal(text, pins)
	}
	if pins.Format > store.Format {
		return nil, fmt.Errorf("%s has format %d, and this laseflow reads formats up to %d; upgrade laseflow", path, pins.Format, store.Format)
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read; unpack the archive again, or remove that folder to compute everything: %w", path, err)
	}
	return pins, nil
}

// comparison is what a pin must share with a request.
type comparison struct {
	kind   string
	inputs bool
	params []string // compared as the recipes have them
	unread []string // files that are missing, compared as written
}

func (c comparison) key(r store.Recipe, written map[string]string) store.Key {
	shared := store.Recipe{Params: map[string]string{}}
	if c.inputs {
		shared.Inputs = r.Inputs
	}
	for _, name := range c.params {
		shared.Params[name] = r.Params[name]
	}
	for _, name := range c.unread {
		shared.Params[name] = written[name]
	}
	return shared.Key()
}

// candidates are the pins that agree with a request on its kind, on the parameters that its
// workflow sets and, if asked, on its inputs. The points of a sweep all use one index.
func (p *Pins) candidates(req request, inputs bool) []Pin {
	c := comparison{kind: req.node.Use, inputs: inputs}
	for _, name := range slices.Sorted(maps.Keys(req.node.settings)) {
		if req.lacks(name) {
			c.unread = append(c.unread, name)
		} else {
			c.params = append(c.params, name)
		}
	}
	index, _ := p.indexes.LoadOrStore(fmt.Sprint(c), sync.OnceValue(func() map[store.Key][]Pin {
		index := map[store.Key][]Pin{}
		for _, pin := range p.Steps {
			if pin.Recipe.Kind == c.kind {
				key := c.key(pin.Recipe, pin.Chosen)
				index[key] = append(index[key], pin)
			}
		}
		return index
	}))
	return index.(func() map[store.Key][]Pin)()[c.key(req.recipe, req.node.values)]
}

// lacks reports whether a parameter names a file that was not read.
func (req request) lacks(name string) bool {
	return req.node.kind.param(name).form == file && !slices.ContainsFunc(req.readings, func(r reading) bool { return r.param.Key == name })
}

func (p *Pins) keys() map[string]store.Key {
	keys := map[string]store.Key{}
	if p != nil {
		for _, pin := range p.Steps {
			keys[pin.Step] = pin.Key
		}
	}
	return keys
}

// mayCover reports whether a node might do without its files.
func (p *Pins) mayCover(n *Node) bool {
	req := request{node: n, recipe: store.Recipe{Params: n.values}}
	return p != nil && slices.ContainsFunc(p.candidates(req, false), func(pin Pin) bool { return pin.answers(req) })
}

// answers compares parameters. A default may have changed, come or gone since the
// pin was made; a file that the reader lacks is taken to be the one that was used.
func (pin Pin) answers(req request) bool {
	n := req.node
	for name := range pin.Chosen {
		if n.kind.param(name) == nil {
			return false
		}
	}
	for name := range n.values {
		written, chosen := pin.Chosen[name]
		if n.settings[name] == nil && !chosen {
			continue
		}
		unread := req.lacks(name)
		if unread && written != n.values[name] || !unread && pin.Recipe.Params[name] != req.recipe.Params[name] {
			return false
		}
	}
	return true
}

// pinned returns the pinned result that answers a request, if there is a sound one.
func (e *Engine) pinned(ctx context.Context, g *Graph, req request) (store.Result, bool) {
	if g.Pins == nil {
		return store.Result{}, false
	}
	for p, written := range req.node.fileParams {
		if req.lacks(p.Key) && !isAbsent(g.Workflow.Dir, written) {
			return store.Result{}, false // what is there and cannot be read may have been edited
		}
	}
	for _, pin := range g.Pins.candidates(req, true) {
		if !pin.answers(req) || e.edited(ctx, g, pin.surroundings()) {
			continue
		}
		result, err := e.Store.GetFrom(g.Pins.Dir, pin.Key)
		if err == nil {
			return result, true
		}
		e.notice(req.node, "its pinned result cannot be used: %v", err)
	}
	return store.Result{}, false
}
