package phrase

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Suggest continues a message about an unknown name with the likeliest known one, or else with all of them.
func Suggest(name string, known []string) string {
	const longest, mostListed = 100, 40
	best, least := "", max(2, len(name)/3)+1
	for _, candidate := range known {
		distance := levenshtein.ComputeDistance(strings.ToLower(name[:min(len(name), longest)]), strings.ToLower(candidate))
		if len(name) >= 3 && strings.Contains(candidate, name) {
			distance = min(distance, 2)
		}
		if distance < least && distance < max(len(name), len(candidate)) {
			best, least = candidate, distance
		}
	}
	switch {
	case best != "":
		return fmt.Sprintf("; did you mean %q?", best)
	case len(known) == 0:
		return "; there are none"
	case len(known) > mostListed:
		return "; choose from " + strings.Join(known[:mostListed], ", ") + ", …"
	}
	return "; choose from " + strings.Join(known, ", ")
}
