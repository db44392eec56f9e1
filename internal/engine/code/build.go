package code

import (
	"crypto/sha256"
	"debug/elf"
	"debug/gosym"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"golang.org/x/mod/modfile"
)

// build is what the binary says of itself.
type build struct {
	main        string            // the import path of package main
	goVersion   string            // without experiments
	modules     map[string]string // the version of each linked module; "" for one from a folder
	choices     string            // build tags, and linker flags that set variables
	fingerprint string
}

var linked = sync.OnceValue(func() build {
	b := build{main: "main", modules: map[string]string{}}
	b.goVersion, _, _ = strings.Cut(strings.Replace(runtime.Version(), "-X:", " ", 1), " ")
	if info, ok := debug.ReadBuildInfo(); ok {
		b.main, b.modules[info.Main.Path] = info.Path, ""
		for _, m := range info.Deps {
			b.modules[m.Path] = version(m)
		}
		for _, s := range info.Settings {
			if s.Key == "-tags" || s.Key == "-ldflags" && strings.Contains(s.Value, "-X") {
				b.choices += s.Key + "=" + s.Value + " "
			}
		}
	}
	b.fingerprint = fmt.Sprint(b.goVersion, b.modules, b.choices)
	return b
})

// GoRelease is the release of Go that built this program, as keys hold it.
func GoRelease() string { return linked().goVersion }

func version(m *debug.Module) string {
	switch {
	case m.Replace != nil && version(m.Replace) != "":
		return m.Replace.Path + "@" + m.Replace.Version
	case m.Replace != nil || m.Version == "(devel)":
		return ""
	}
	return m.Version
}

// moduleOf returns the linked module that holds a package.
func (b build) moduleOf(importPath string) (module string) {
	for m := range b.modules {
		if m != "" && strings.HasPrefix(importPath+"/", m+"/") && len(m) > len(module) {
			module = m
		}
	}
	return module
}

// versions hashes the versions of the modules behind packages that have no source here.
//
// A binary does not say which module needs which. So every module in the library's
// go.mod counts, linked or not, which gives all programs the same answer; and once
// a package lies outside those, so does every other linked module.
func (b build) versions(packages []string, sources []*source) (string, error) {
	library := sources[len(sources)-1]
	text, _ := fs.ReadFile(library.files, "go.mod")
	manifest, err := modfile.ParseLax("go.mod", text, nil)
	if err != nil {
		return "", errPartial
	}
	counted := map[string]string{}
	for _, required := range manifest.Require {
		counted[required.Mod.Path] = required.Mod.Version
	}
	var named, outside bool
	for _, importPath := range packages {
		module := b.moduleOf(importPath)
		if first, _, _ := strings.Cut(importPath, "/"); module == "" && !strings.Contains(first, ".") {
			continue // the standard library
		}
		if module != "" && b.modules[module] == "" {
			return "", errPartial
		}
		named, outside = true, outside || counted[module] == ""
	}
	if !named {
		return "", nil
	}
	for module, version := range b.modules {
		if module == library.root || module == b.moduleOf(b.main) || counted[module] == "" && !outside {
			continue
		}
		if version == "" {
			return "", errPartial
		}
		counted[module] = version
	}
	h := sha256.New()
	for _, module := range slices.Sorted(maps.Keys(counted)) {
		fmt.Fprintln(h, module, counted[module])
	}
	return short(h), nil
}

var executableSum = sync.OnceValues(func() (string, error) {
	name, err := os.Executable()
	if runtime.GOOS == "linux" {
		name, err = "/proc/self/exe", nil // still this program after a rebuild has replaced its file
	}
	if err != nil {
		return "", err
	}
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	h := sha256.New()
	_, err = io.Copy(h, file)
	return short(h), err
})

// compiledFiles lists the files that have code in this program. It knows none where the program is not an ELF file.
var compiledFiles = sync.OnceValue(func() []string {
	program, err := elf.Open("/proc/self/exe")
	if err != nil {
		return nil
	}
	defer program.Close()
	section := program.Section(".gopclntab")
	if section == nil {
		return nil
	}
	lines, _ := section.Data()
	table, err := gosym.NewTable(nil, gosym.NewLineTable(lines, 0))
	if err != nil {
		return nil
	}
	return slices.Collect(maps.Keys(table.Files))
})

func executableIdentity(name string) (Identity, error) {
	sum, err := executableSum()
	if err != nil {
		return nil, fmt.Errorf("neither its source nor the executable can be read: %w", err)
	}
	return Identity{Executable: sum + " " + name}, nil
}
