package flow

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/laseflow/laseflow/internal/engine/store"
	"github.com/laseflow/laseflow/pkg/flow/task"
)

// A measured result rests on the content of its records, so that is in its key. Which records a
// step reads is known only once it has run. The store notes their names, and the next request
// hashes whatever the workflow's folder then holds under those names.

// measures reports whether a node is given a real instrument.
func (n *Node) measures() bool {
	for from := range n.sources {
		if from.kind.Placement == task.Attached {
			return true
		}
	}
	return false
}

// firedBefore is the point of a sweep that must end before n begins, or nil.
// A sample ages with every shot, so points are fired as they are written.
func (g *Graph) firedBefore(n *Node) *Node {
	if !n.measures() {
		return nil
	}
	i, _ := slices.BinarySearchFunc(g.Nodes, n.index, func(other *Node, index int) int { return other.index - index })
	if i == 0 || g.Nodes[i-1].step != n.step {
		return nil
	}
	return g.Nodes[i-1]
}

// measurements is the folder of a workflow's records.
func (g *Graph) measurements() string { return filepath.Join(g.Workflow.Dir, task.Measurements) }

// hdf5Files lists those in a folder. One that cannot be listed holds none.
func hdf5Files(folder string) []string {
	var files []string
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".h5" && !isClutter(entry.Name()) {
			files = append(files, filepath.Join(folder, entry.Name()))
		}
	}
	return files
}

// recordContent hashes the batches of a record. It is empty where they are gone or cannot be read.
func (e *Engine) recordContent(ctx context.Context, g *Graph, name string) string {
	files := hdf5Files(filepath.Join(g.measurements(), name))
	snapshot, err := e.Store.Snapshot(ctx, files)
	if err != nil || len(files) == 0 {
		return ""
	}
	return snapshot.Sum
}

// lastRecords gives the present content of the records that a recipe last read in this workflow's folder.
func (e *Engine) lastRecords(ctx context.Context, g *Graph, recipe store.Recipe) map[string]string {
	records := map[string]string{}
	if lists := e.Store.Consulted(recipe, g.Workflow.Dir); len(lists) > 0 {
		for _, name := range lists[0] {
			records[name] = e.recordContent(ctx, g, name)
		}
	}
	return records
}

// used is the step's task.Lab.Used.
func (c *stepContext) used(folder string, began time.Time) error {
	if !c.node.measures() {
		return nil
	}
	if c.resumable { // at once, since the step may never finish
		c.engine.keepTried(c, c.graph, c.request, filepath.Base(folder))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.measured == nil {
		c.measured = map[string]time.Time{}
	}
	c.measured[filepath.Base(folder)] = began.UTC()
	return nil
}

// restOnRecords puts the records that a step has read into its recipe.
func (c *stepContext) restOnRecords(record *store.Record) error {
	record.Recipe.Records, record.Made.Measured = map[string]string{}, c.measured
	for name := range c.measured {
		content := c.engine.recordContent(c, c.graph, name)
		if content == "" {
			return setback{fmt.Errorf("the record %s went away while the step ran, so its result is not kept", name)}
		}
		record.Recipe.Records[name] = content
	}
	return nil
}

// noteRecords lets later requests, and collection, find the key under which a measured result is stored.
func (r *run) noteRecords(recipe store.Recipe) error {
	r.journal.Need(recipe.Key())
	return r.Store.NoteConsulted(recipe, r.graph.Workflow.Dir, slices.Sorted(maps.Keys(recipe.Records)))
}

// sayWhatAnswered tells the user of the shots in a result that were taken before its step began.
func (r *run) sayWhatAnswered(o Outcome, began time.Time) {
	measured := o.Result.Made.Measured
	older := slices.DeleteFunc(slices.Sorted(maps.Keys(measured)), func(name string) bool { return measured[name].After(began) })
	if len(older) == 0 || o.Pinned {
		return
	}
	first := slices.MinFunc(older, func(a, b string) int { return measured[a].Compare(measured[b]) })
	text := fmt.Sprintf("its shots come from the record %s, begun on %s", filepath.Join(r.graph.measurements(), first), measured[first].Local().Format("2006-01-02 at 15:04"))
	if len(older) > 1 {
		text += fmt.Sprintf(", and from %d more", len(older)-1)
	}
	r.notice(o.Node, "%s; another take asks for fresh ones", text)
}
