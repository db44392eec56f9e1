package hdf5

import (
	"os"
	"path/filepath"
	"slices"
)

// A Link is another name for a dataset or a group.
type Link struct {
	Name   string
	Target string // a path in the file that holds the object
	File   string // that file, as the link spells it; empty where it is the link's own
}

// Beside is the place of the link's file, for a link in the file at path.
func (l Link) Beside(path string) string {
	if filepath.IsAbs(l.File) {
		return l.File
	}
	return filepath.Join(filepath.Dir(path), l.File)
}

// LinkedFiles lists the files into which a file's external links lead, whether they exist or not.
// It lists none for a file that cannot be opened as HDF5.
func LinkedFiles(path string) []string {
	if !hasSignature(path) { // the library takes far longer to say so
		return nil
	}
	f, err := open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	var files []string
	_ = f.do(func() error { // whoever reads the file reports what is wrong with it
		_, links, err := listLinks(f.file)
		for _, link := range links {
			if link.File != "" {
				files = append(files, link.Beside(path))
			}
		}
		return err
	})
	slices.Sort(files)
	return slices.Compact(files)
}

// hasSignature reports whether HDF5's signature stands at a place where it may: at 0, 512, 1024, 2048 and so on.
func hasSignature(path string) bool {
	const signature = "\x89HDF\r\n\x1a\n"
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	found := make([]byte, len(signature))
	for offset := int64(0); ; offset = max(512, 2*offset) {
		if _, err := file.ReadAt(found, offset); err != nil {
			return false
		}
		if string(found) == signature {
			return true
		}
	}
}
