package script

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laseflow/laseflow/internal/engine/uses"
	"github.com/laseflow/laseflow/internal/phrase"
	"github.com/laseflow/laseflow/internal/watch"
)

// nameOf spells an opened path from the workflow's folder, where it was not absolute.
func (j *job) nameOf(open watch.Open) string {
	if filepath.IsAbs(open.Path) || open.Dir == j.used.Dir() {
		return open.Path
	}
	return open.Dir + "/" + open.Path
}

// noteOpen tells the tracker of a file that the program opens with the flags of open(2).
func (j *job) noteOpen(path string, flags int) {
	if dir, name := filepath.Split(path); filepath.Base(dir) == "__pycache__" {
		if filepath.Ext(name) != ".pyc" || flags&(os.O_WRONLY|os.O_RDWR) != 0 {
			return
		}
		module, _, _ := strings.Cut(name, ".") // it stands for its source, which Python then need not open
		path = filepath.Join(dir, "..", module+".py")
	}
	switch {
	case j.isPassing(path):
	case flags&os.O_TRUNC != 0:
		j.used.Replace(path)
	case flags&(os.O_WRONLY|os.O_EXCL) != 0:
		j.used.Change(path)
	case flags&(os.O_RDWR|os.O_CREATE) != 0:
		j.used.Update(j, path)
	default:
		j.used.Note(j, uses.Use{Kind: uses.File, Name: path})
	}
}

// isPassing reports whether a path holds nothing that a result could rest on:
// the kernel's own files, the job's scratch folder, laseflow's cache, or one of fonts.
func (j *job) isPassing(path string) bool {
	path += "/"
	if strings.HasPrefix(path, "/dev/shm/") { // which holds semaphores, and people's files too
		return hasPrefix(path, "/dev/shm/sem.", j.scratch+"/")
	}
	isCache := strings.Contains("/"+path, "/.laseflow/")
	return hasPrefix(path, "/proc/", "/sys/", "/dev/", j.scratch+"/") || isCache || isFontCache(path)
}

// isFontCache reports whether a path lies where matplotlib or fontconfig lists the machine's fonts.
func isFontCache(path string) bool {
	isList := strings.HasPrefix(filepath.Base(path), "fontlist-v") // matplotlib's, wherever MPLCONFIGDIR puts it
	return isList || strings.Contains(path, "/.cache/matplotlib/") || strings.Contains(path, "/fontconfig/")
}

func hasPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// noteReads notes the files that the parameter reads lists, and returns their absolute paths.
func (j *job) noteReads(patterns []string) (map[string]bool, error) {
	listed := map[string]bool{}
	for _, written := range patterns {
		pattern := uses.ExpandHome(written)
		if info, err := os.Stat(j.used.Path(pattern)); err == nil && info.IsDir() {
			pattern = filepath.Join(uses.Escape(pattern), "**")
		} else if err == nil {
			pattern = uses.Escape(pattern)
		}
		matches := j.used.Matches(pattern)
		if len(matches) == 0 {
			return nil, fmt.Errorf("`reads` lists %s, but there are no files at %s%s", written, j.used.Path(pattern), j.suggest(written))
		}
		if len(matches) > 1 || matches[0] != filepath.Clean(written) {
			j.used.Note(j, uses.Use{Kind: uses.Glob, Name: pattern})
		}
		for _, path := range matches {
			j.used.Note(j, uses.Use{Kind: uses.File, Name: path})
			listed[j.used.Path(path)] = true
		}
	}
	return listed, nil
}

func (j *job) suggest(missing string) string {
	beside := j.used.Matches(filepath.Join(uses.Escape(filepath.Dir(missing)), "*"))
	if suggestion := phrase.Suggest(missing, beside); strings.HasSuffix(suggestion, "?") {
		return suggestion
	}
	return "; a path is relative to the workflow file"
}
