package measurement

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/laseflow/laseflow/internal/atomicfile"
)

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

// wholeFile holds the name of a whole measurement's last batch. Without it, a
// measurement that has lost its last batches would pass for one that was interrupted.
const wholeFile = ".whole"

// markWhole notes that a measurement lacks nothing. It is no loss if the folder is read-only.
func markWhole(folder string, last int) {
	if last > lastOfWhole(folder) {
		_ = atomicfile.Replace(filepath.Join(folder, wholeFile), []byte(batchName(last)))
	}
}

// lastOfWhole is the number of a measurement's last batch, or 0 if it is not known to have been whole.
func lastOfWhole(folder string) int {
	name, _ := os.ReadFile(filepath.Join(folder, wholeFile))
	return number(string(name))
}

// Check says what is wrong with file i of those that [Files] lists: it may be damaged, or stand beside a gap in the numbers.
func Check(files []string, i int) error {
	if _, err := loadBatch(files[i]); err != nil {
		return fmt.Errorf("%w; the file is kept: restore it from a backup", err)
	}
	folder, own := filepath.Dir(files[i]), number(files[i])
	if i == 0 || filepath.Dir(files[i-1]) != folder {
		if err := gap(folder, 0, own); err != nil {
			return err
		}
	}
	if i+1 < len(files) && filepath.Dir(files[i+1]) == folder {
		return gap(folder, own, number(files[i+1]))
	}
	return gap(folder, own, lastOfWhole(folder)+1)
}

// gap reports the batches that are missing between two numbers.
func gap(folder string, before, after int) error {
	if lost := after - before - 1; lost > 0 {
		return fmt.Errorf("%s lacks %d of its batches, from %s on: restore them from a backup", folder, lost, batchName(before+1))
	}
	return nil
}

func batchName(number int) string { return fmt.Sprintf("%06d.h5", number) }
