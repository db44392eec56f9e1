package code

import (
	"crypto/sha256"
	"debug/elf"
	"debug/gosym"
	"fmt"
	"io"
	"maps"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
)

// build is what the binary says of itself.
type build struct {
	main        string            // the import path of package main
	goVersion   string            // without experiments
	modules     map[string]string // the version of each linked module; "" for one from a folder
	choices     string            // build tags, and linker flags that set variables
	table       string            // see libraryTable
	fingerprint string
}

var linked = sync.OnceValue(func() build {
	b := build{main: "main", modules: map[string]string{}, table: libraryTable}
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
