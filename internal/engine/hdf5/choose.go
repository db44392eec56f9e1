package hdf5

import (
	"fmt"
	"slices"

	"github.com/laseflow/laseflow/internal/phrase"
)

// Choose returns the datasets of the given names or, with none, all.
func Choose(all []Entry, names ...string) ([]Entry, error) {
	if len(names) == 0 {
		return all, nil
	}
	known := make([]string, len(all))
	for i, d := range all {
		known[i] = d.Name
	}
	var chosen []Entry
	for _, name := range names {
		i := slices.Index(known, name)
		if i < 0 {
			return nil, fmt.Errorf("unknown dataset %q%s", name, phrase.Suggest(name, known))
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}
