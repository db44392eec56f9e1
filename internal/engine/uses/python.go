package uses

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laseflow/laseflow/internal/engine/store"
)

// A Module's state is its version, if an installer has noted one, a space, and a hash of where it is found.
// The code of an installed package is in that hash. That of any other module is among the files that were read.

const searchedIn = " in "

// cutSearch splits the name of a Module or a Shadow.
func cutSearch(name string) (modules string, folders []string) {
	modules, path, _ := strings.Cut(name, searchedIn)
	return modules, filepath.SplitList(path)
}

func versionIn(state string) string {
	version, _, _ := strings.Cut(strings.TrimPrefix(state, absent), " ")
	return version
}

func describeModule(name, was, is string) string {
	module, _ := cutSearch(name)
	before, now := versionIn(was), versionIn(is)
	switch {
	case before == "" && now == "":
		return "module " + module + " " + verb(was, is)
	case before != now && before != "" && now != "":
		return fmt.Sprintf("package %s %s → %s", module, before, now)
	}
	return "package " + module + " " + verb(was, is)
}

func (p *Prober) moduleState(ctx context.Context, name string) string {
	module, folders := cutSearch(name)
	var version string
	var places []string
	for _, dir := range folders {
		index := p.index(dir)
		for _, entry := range index.modules[module] {
			if len(places) == 0 {
				version = index.versions()[strings.ToLower(module)]
			}
			places = append(places, filepath.Join(dir, entry))
			if isSite(dir) {
				places = append(places, once(p, "code of "+entry, p.Path(dir), func() string { return p.codeSum(ctx, p.Path(dir), entry) }))
			}
		}
	}
	if len(places) == 0 {
		return absent
	}
	return version + " " + store.Sum([]byte(strings.Join(places, "\x00")))
}

func (p *Prober) shadowState(name string) string {
	modules, folders := cutSearch(name)
	var hiding []string
	for _, dir := range folders {
		index := p.index(dir)
		for module := range strings.SplitSeq(modules, ",") {
			for _, entry := range index.modules[module] {
				path := filepath.Join(dir, entry)
				// A folder without __init__.py, such as one of data named signal, hides nothing.
				if entry != module || entryState(p.Path(filepath.Join(path, "__init__.py"))) != absent {
					hiding = append(hiding, path)
				}
			}
		}
	}
	return strings.Join(hiding, ", ")
}

// isSite reports whether a folder is one into which packages are installed.
func isSite(dir string) bool {
	return filepath.Base(dir) == "site-packages" || filepath.Base(dir) == "dist-packages"
}

func isCode(name string) bool {
	return slices.Contains([]string{".py", ".pyc", ".so"}, filepath.Ext(name))
}

// folderIndex is what Python can import from one folder.
type folderIndex struct {
	modules  map[string][]string      // the entries that may hold each module
	versions func() map[string]string // by module, in lower case
}

func (p *Prober) index(dir string) folderIndex {
	dir = p.Path(dir)
	read := func() folderIndex {
		index := folderIndex{modules: map[string][]string{}}
		entries, _ := os.ReadDir(dir) // what cannot be listed holds none
		for _, entry := range entries {
			module, _, hasExtension := strings.Cut(entry.Name(), ".")
			if !hasExtension || isCode(entry.Name()) {
				index.modules[module] = append(index.modules[module], entry.Name())
			}
		}
		index.versions = func() map[string]string {
			return once(p, "versions", dir, func() map[string]string { return installedVersions(dir, entries) })
		}
		return index
	}
	return once(p, "index", dir, read)
}

// installedVersions reads the folders that installers leave, such as PyYAML-6.0.dist-info.
func installedVersions(dir string, entries []fs.DirEntry) map[string]string {
	versions := map[string]string{}
	for _, entry := range entries {
		extension := filepath.Ext(entry.Name())
		if extension != ".dist-info" && extension != ".egg-info" {
			continue
		}
		project, version, _ := strings.Cut(strings.TrimSuffix(entry.Name(), extension), "-")
		for _, metadata := range []string{"METADATA", "PKG-INFO"} {
			if stated := statedVersion(filepath.Join(dir, entry.Name(), metadata)); stated != "" {
				version = stated
			}
		}
		modules, _ := os.ReadFile(filepath.Join(dir, entry.Name(), "top_level.txt")) // only some have it
		for _, module := range append(strings.Fields(string(modules)), project) {
			versions[strings.ToLower(module)] = version
		}
	}
	return versions
}

// statedVersion reads the field Version, which stands at the top of a package's metadata.
func statedVersion(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	head := make([]byte, 1024)
	n, _ := file.Read(head) // what cannot be read states none
	_, rest, _ := strings.Cut(string(head[:n]), "\nVersion: ")
	version, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(version)
}

// codeSum hashes the names and contents of an installed package's code, apart from its tests.
func (p *Prober) codeSum(ctx context.Context, site, entry string) string {
	root, err := filepath.EvalSymlinks(filepath.Join(site, entry))
	if err != nil {
		return unreadable
	}
	var paths, names []string
	_ = filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil: // nor can Python read it
		case d.IsDir() && (d.Name() == "tests" || d.Name() == "__pycache__"):
			return fs.SkipDir
		case isCode(d.Name()) && (d.Type().IsRegular() || entryState(path) == string(File)):
			paths = append(paths, path)
			names = append(names, strings.TrimPrefix(path, root))
		}
		return nil
	})
	sums, err := p.store.Sums(ctx, paths)
	if err != nil {
		return unreadable
	}
	return store.Sum(fmt.Append(nil, names, sums))
}
