package uses

import (
	"cmp"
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
// The files of an installed package are in that hash. The code of any other module is among the files that were read.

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
		for _, entry := range p.index(dir).modules[module] {
			if len(places) == 0 {
				version = p.version(dir, module)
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

// isForTools reports whether a package ships a file only for compilers and type checkers. These are many, and no script reads them.
func isForTools(name string) bool {
	return slices.Contains([]string{".pyi", ".pxd", ".pyx", ".h", ".hpp", ".c", ".cpp", ".a"}, filepath.Ext(name))
}

// folderIndex is what Python can import from one folder.
type folderIndex struct {
	modules  map[string][]string // the entries that may hold each module
	projects []string            // the folders that installers leave, such as PyYAML-6.0.dist-info
}

func (p *Prober) index(dir string) folderIndex {
	return once(p, "index", p.Path(dir), func() folderIndex {
		index := folderIndex{modules: map[string][]string{}}
		entries, _ := os.ReadDir(p.Path(dir)) // what cannot be listed holds none
		for _, entry := range entries {
			module, _, hasExtension := strings.Cut(entry.Name(), ".")
			if !hasExtension || isCode(entry.Name()) {
				index.modules[module] = append(index.modules[module], entry.Name())
			}
			if extension := filepath.Ext(entry.Name()); extension == ".dist-info" || extension == ".egg-info" {
				index.projects = append(index.projects, entry.Name())
			}
		}
		return index
	})
}

// version is that of the project in a folder which bears a module's name, or else of the one that lists it as its own.
func (p *Prober) version(dir, module string) string {
	projects := p.index(dir).projects
	split := func(project string) (name, version string) {
		name, version, _ = strings.Cut(strings.TrimSuffix(project, filepath.Ext(project)), "-")
		return name, version
	}
	i := slices.IndexFunc(projects, func(project string) bool {
		name, _ := split(project)
		return strings.EqualFold(name, module)
	})
	if i < 0 {
		listed := p.topLevel(dir)
		i = slices.IndexFunc(projects, func(project string) bool { return slices.Contains(listed[project], module) })
	}
	if i < 0 {
		return ""
	}
	metadata := filepath.Join(p.Path(dir), projects[i])
	_, named := split(projects[i])
	return cmp.Or(statedVersion(filepath.Join(metadata, "METADATA")), statedVersion(filepath.Join(metadata, "PKG-INFO")), named)
}

// topLevel gives the modules that each project in a folder lists. Only some do.
func (p *Prober) topLevel(dir string) map[string][]string {
	return once(p, "top level", p.Path(dir), func() map[string][]string {
		modules := map[string][]string{}
		for _, project := range p.index(dir).projects {
			text, _ := os.ReadFile(filepath.Join(p.Path(dir), project, "top_level.txt"))
			modules[project] = strings.Fields(string(text))
		}
		return modules
	})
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

// codeSum hashes the names and contents of an installed package's code and data, apart from its tests.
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
		case !isForTools(d.Name()) && (d.Type().IsRegular() || entryState(path) == string(File)):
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
