// Package workflows holds the workflows that laseflow comes with.
package workflows

import (
	"embed"
	"strings"
)

//go:embed *.yaml
var files embed.FS

// Names lists the workflows.
func Names() []string {
	entries, _ := files.ReadDir(".")
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = strings.TrimSuffix(entry.Name(), ".yaml")
	}
	return names
}

// Text returns a workflow's file.
func Text(name string) (text []byte, ok bool) {
	text, err := files.ReadFile(name + ".yaml")
	return text, err == nil
}
