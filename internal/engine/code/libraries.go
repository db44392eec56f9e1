package code

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
)

// libraryTable says what a binary does not: which modules each library package needs. A line is a
// package that laseflow imports, and then as MODULE@VERSION every module that it imports in turn.
// "make libraries" writes it.
//
//go:embed libraries.txt
var libraryTable string

// versions hashes the versions of the modules behind packages that have no source here.
//
// A package counts with the modules that its line in the table lists. Without a line that holds for this
// build, every module in laseflow's go.mod counts, linked or not, which gives all programs the same
// answer; and once a package lies outside those, so does every other linked module.
func (b build) versions(packages []string, library *source) (string, error) {
	required, err := requirements(library)
	if err != nil {
		return "", err
	}
	counted := map[string]string{}
	for _, importPath := range packages {
		if b.isStandard(importPath) {
			continue
		}
		module := b.moduleOf(importPath)
		if module != "" && b.modules[module] == "" {
			return "", errPartial
		}
		needed := b.listed(importPath, required)
		if needed == nil {
			needed = b.everyModule(required, library, required[module] == "")
		}
		maps.Copy(counted, needed)
	}
	if len(counted) == 0 {
		return "", nil
	}
	h := sha256.New()
	for _, module := range slices.Sorted(maps.Keys(counted)) {
		if counted[module] == "" {
			return "", errPartial
		}
		fmt.Fprintln(h, module, counted[module])
	}
	return short(h), nil
}

// requirements returns the version of each module in a go.mod.
func requirements(library *source) (map[string]string, error) {
	text, _ := fs.ReadFile(library.files, "go.mod")
	manifest, err := modfile.ParseLax("go.mod", text, nil)
	if err != nil {
		return nil, errPartial
	}
	required := map[string]string{}
	for _, r := range manifest.Require {
		required[r.Mod.Path] = r.Mod.Version
	}
	return required, nil
}

// listed returns the modules in a package's line of the table. It returns nil if there is no
// such line, or if one of them has another version here, which may import other modules.
func (b build) listed(importPath string, required map[string]string) map[string]string {
	for line := range strings.Lines(b.table) {
		modules, found := strings.CutPrefix(line, importPath+" ")
		if !found {
			continue
		}
		needed := map[string]string{}
		for entry := range strings.FieldsSeq(modules) {
			module, listedVersion, _ := strings.Cut(entry, "@")
			version, isLinked := b.modules[module]
			if !isLinked {
				version = required[module]
			}
			if version != listedVersion {
				return nil
			}
			needed[module] = version
		}
		return needed
	}
	return nil
}

// everyModule returns the required modules at the versions that were linked and, if asked, the other linked ones too.
func (b build) everyModule(required map[string]string, library *source, others bool) map[string]string {
	all := maps.Clone(required)
	for module, version := range b.modules {
		hasSource := module == library.root || module == b.moduleOf(b.main)
		if !hasSource && (others || required[module] != "") {
			all[module] = version
		}
	}
	return all
}

func (b build) isStandard(importPath string) bool {
	first, _, _ := strings.Cut(importPath, "/")
	return b.moduleOf(importPath) == "" && !strings.Contains(first, ".")
}
