package uses

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// passingNames come with a run, or with a look at a folder, so no wildcard matches them.
var passingNames = []string{".laseflow", ".laseflow-history", "__pycache__", ".DS_Store"}

// resultsName is that of the folder in which each workflow has its output folder. A user may keep data in it too.
const resultsName = "results"

// deepest is the most levels that ** descends, which ends any loop of links.
const deepest = 32

// Escape makes a path a pattern that matches only itself, as Python's glob.escape does.
func Escape(path string) string {
	return strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace(path)
}

// Matches lists the files and folders that match a pattern in Python's notation, spelt as the
// pattern spells its start. It errs towards too many: a wildcard also matches hidden names.
func (p *Prober) Matches(pattern string) []string {
	matches := []string{"."}
	if filepath.IsAbs(pattern) {
		matches = []string{"/"}
	}
	levels := strings.FieldsFunc(pattern, func(r rune) bool { return r == '/' })
	if len(levels) > 0 && levels[len(levels)-1] == "**" {
		levels = append(levels, "*")
	}
	for _, level := range levels {
		var next []string
		for _, dir := range matches {
			next = append(next, p.matchLevel(dir, level)...)
		}
		slices.Sort(next)
		matches = slices.Compact(next)
	}
	return matches
}

func (p *Prober) matchLevel(dir, level string) []string {
	if level == "**" {
		return p.foldersFrom(dir, 0)
	}
	if !strings.ContainsAny(level, "*?[") {
		if _, err := os.Lstat(p.Path(filepath.Join(dir, level))); err != nil {
			return nil
		}
		return []string{filepath.Join(dir, level)}
	}
	level = strings.NewReplacer(`\`, `\\`, "[!", "[^", "[^", `[\^`).Replace(level)
	return slices.DeleteFunc(p.list(dir), func(path string) bool {
		matches, err := filepath.Match(level, filepath.Base(path))
		return !matches && err == nil // what Go cannot read may match anything
	})
}

func (p *Prober) foldersFrom(dir string, depth int) []string {
	if depth > deepest || entryState(p.Path(dir)) != folder {
		return nil
	}
	folders := []string{dir}
	for _, path := range p.list(dir) {
		folders = append(folders, p.foldersFrom(path, depth+1)...)
	}
	return folders
}

// list gives the paths in a folder. One that cannot be listed holds none.
func (p *Prober) list(dir string) []string {
	entries, _ := os.ReadDir(p.Path(dir))
	var paths []string
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if !slices.Contains(passingNames, entry.Name()) && !p.isOutput(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// isOutput reports whether a path is a run's output folder, or a folder results that holds nothing else.
func (p *Prober) isOutput(path string) bool {
	whole := p.Path(path)
	if filepath.Base(whole) == resultsName {
		return entryState(whole) == folder && len(p.list(path)) == 0
	}
	if filepath.Base(filepath.Dir(whole)) != resultsName {
		return false
	}
	entries, err := os.ReadDir(whole)
	isLedger := func(entry os.DirEntry) bool { return strings.HasSuffix(entry.Name(), ".outputs.json") }
	return err == nil && (len(entries) == 0 || slices.ContainsFunc(entries, isLedger))
}
