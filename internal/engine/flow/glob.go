package flow

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// glob lists the files under dir that match a pattern, one level after another. Unlike
// in filepath.Glob, ** is any number of folders, and a name such as run[1] finds itself.
func glob(dir, pattern string) ([]string, error) {
	levels := strings.Split(strings.TrimPrefix(pattern, "/"), "/")
	if levels[len(levels)-1] == "**" {
		levels = append(levels, "*")
	}
	matches := []string{dir}
	for _, level := range levels {
		var next []string
		for _, folder := range matches {
			found, err := matchLevel(folder, level)
			if err != nil {
				return nil, err
			}
			next = append(next, found...)
		}
		if len(next) > maxFiles {
			return nil, fmt.Errorf("%s is past the limit of %d files", pattern, maxFiles)
		}
		slices.Sort(next)
		matches = slices.Compact(next)
	}
	// A broken link stays, so that reading it reports the missing file.
	return slices.DeleteFunc(matches, func(name string) bool {
		info, err := os.Stat(name)
		return err == nil && !info.Mode().IsRegular()
	}), nil
}

// matchLevel lists what matches one level of a pattern in a folder.
func matchLevel(folder, level string) ([]string, error) {
	if !isFolder(folder) {
		return nil, nil
	}
	if level == "**" {
		return foldersFrom(folder, 0)
	}
	literal := filepath.Join(folder, level)
	if _, err := os.Lstat(literal); err == nil {
		return []string{literal}, nil
	}
	names, err := matchNames(folder, strings.ReplaceAll(level, "[", `\[`))
	if len(names) == 0 && strings.Contains(level, "[") {
		return matchNames(folder, level)
	}
	return names, err
}

func matchNames(folder, pattern string) ([]string, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		matches, err := filepath.Match(pattern, entry.Name())
		if err != nil {
			return nil, fmt.Errorf("%s: %w", pattern, err)
		}
		if matches && !isClutter(entry.Name()) {
			names = append(names, filepath.Join(folder, entry.Name()))
		}
	}
	return names, nil
}

// foldersFrom lists a folder and all that lie within it. It follows links, as walk does.
func foldersFrom(folder string, depth int) ([]string, error) {
	if depth > deepest {
		return nil, fmt.Errorf("%s is past the limit of %d levels of folders", folder, deepest)
	}
	names, err := matchNames(folder, "*")
	if err != nil {
		return nil, err
	}
	folders := []string{folder}
	for _, name := range names {
		if !isFolder(name) {
			continue
		}
		within, err := foldersFrom(name, depth+1)
		if err != nil {
			return nil, err
		}
		folders = append(folders, within...)
	}
	return folders, nil
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}
