package measurement

import "fmt"

// Folder is the name of the [Archive] beside a workflow.
const Folder = "measurements"

// Files lists the files of every measurement in an archive's folder.
func Files(dir string) []string {
	var all []string
	folders, _ := list(dir) // what cannot be listed holds no measurement
	for _, folder := range folders {
		files, _ := list(folder)
		all = append(all, batchFiles(files)...)
	}
	return all
}

// Check says what is wrong with one of a measurement's files, if anything is.
func Check(file string) error {
	if _, err := loadBatch(file); err != nil {
		return fmt.Errorf("%w; the file is kept: restore it from a backup", err)
	}
	return nil
}
