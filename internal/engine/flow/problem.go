package flow

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Place is where something was written: in a file, or in an override.
type Place struct {
	Source       string
	Line, Column int // 0 where unknown
}

func (p Place) String() string {
	switch {
	case p.Line == 0:
		return p.Source
	case p.Column == 0:
		return fmt.Sprintf("%s:%d", p.Source, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.Source, p.Line, p.Column)
}

// at moves a place in a file to a node of that file.
func (p Place) at(node *yaml.Node) Place {
	if p.Line > 0 && node.Line > 0 {
		p.Line, p.Column = node.Line, node.Column
	}
	return p
}

// Problem is one thing that is wrong with a workflow.
type Problem struct {
	Place Place
	Text  string
}

// Problems is the error for a wrong workflow or call. Nothing has run.
type Problems []Problem

func (ps Problems) Error() string {
	const most = 20
	var lines []string
	for _, p := range ps[:min(len(ps), most)] {
		lines = append(lines, strings.TrimPrefix(fmt.Sprintf("%v: %s", p.Place, p.Text), ": "))
	}
	if len(ps) > most {
		lines = append(lines, "and more")
	}
	return strings.Join(lines, "\n")
}

// add notes a problem once, however many points of a sweep have it.
func (ps *Problems) add(at Place, format string, args ...any) {
	if p := (Problem{at, fmt.Sprintf(format, args...)}); !ps.full() && !slices.Contains(*ps, p) {
		*ps = append(*ps, p)
	}
}

// full reports that there is no point in looking for more.
func (ps Problems) full() bool { return len(ps) > 20 }

func (ps Problems) orNil() error {
	if len(ps) == 0 {
		return nil
	}
	return ps
}

// Problemf is the error of a wrong call, which has no place in a file.
func Problemf(format string, args ...any) error { return problem(Place{}, format, args...) }

func problem(at Place, format string, args ...any) error {
	return Problems{{at, fmt.Sprintf(format, args...)}}
}
