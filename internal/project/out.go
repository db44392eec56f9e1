package project

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/laseflow/laseflow/internal/engine/store"
	"github.com/laseflow/laseflow/internal/project/publish"
)

var unreadable = regexp.MustCompile(`[^\w.,=+-]+`)

// defaultOut is results/NAME, unless that holds the outputs of another workflow of the same name.
// The folder's name then goes on with the name of the workflow's file or folder and, if need be, a hash.
func (p *Project) defaultOut() string {
	usual := filepath.Join("results", p.outName())
	apart := usual + "~" + p.distinction()
	last := apart + "-" + store.Sum([]byte(p.owner(usual).File))[:8]
	var free []string
	for _, dir := range []string{usual, apart, last} {
		claimed, own := publish.Claim(dir, p.Graph.Workflow.Name, p.owner(dir))
		if own {
			return dir
		}
		if !claimed {
			free = append(free, dir)
		}
	}
	return append(free, last)[0]
}

// outName keeps an experiment from overwriting the figures of the workflow as written.
func (p *Project) outName() string {
	const longest = 60
	w := p.Graph.Workflow
	overrides := strings.Join(w.Overrides(), ",")
	if overrides == "" {
		return w.Name
	}
	readable := unreadable.ReplaceAllString(overrides, "_")
	name := w.Name + "@" + readable[:min(len(readable), longest)]
	if readable != overrides || len(readable) > longest {
		name += "-" + store.Sum([]byte(overrides))[:8]
	}
	return name
}

// distinction is a word that tells the workflow from its namesakes.
func (p *Project) distinction() string {
	const longest = 40
	if p.Path == "" {
		return "shipped"
	}
	word := strings.TrimSuffix(filepath.Base(p.Path), filepath.Ext(p.Path))
	if word == p.Graph.Workflow.Name {
		word = filepath.Base(realPath(filepath.Dir(p.Path)))
	}
	word = unreadable.ReplaceAllString(word, "_")
	return word[:min(len(word), longest)]
}

// owner is how the output folder dir knows the workflow.
func (p *Project) owner(dir string) publish.Owner {
	owner := publish.Owner{Text: store.Sum(p.Graph.Workflow.Text)}
	if p.Path != "" {
		owner.File = pathFrom(dir, p.Path)
	}
	return owner
}

// pathFrom is the way from a folder to a workflow's file, which stays the same when the two move together.
func pathFrom(dir, file string) string {
	file = filepath.Join(realPath(filepath.Dir(file)), filepath.Base(file))
	path, _ := filepath.Rel(realPath(dir), file) // both are absolute
	return path
}
