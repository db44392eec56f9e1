package inputs

import "github.com/laseflow/laseflow/pkg/steps"

// mostTakes is the highest take that a user can ask for.
const mostTakes = 1_000_000

// TakeNumber tells apart the runs of the same patterns. A record has one number for that, and its format
// is frozen, so a run that is tied to an age is numbered beyond the takes that a user can ask for.
func TakeNumber(request steps.ShotRequest) int {
	if !request.TiedToAge {
		return request.Take
	}
	return request.Take + mostTakes*(1+request.Fired)
}

// ReferenceShots says how many shots come before each reference.
func ReferenceShots(r steps.ShotRequest) []int {
	shots := []int{0}
	for n := r.ReferenceEvery; n > 0 && n < r.Patterns.Len(); n += r.ReferenceEvery {
		shots = append(shots, n)
	}
	return append(shots, r.Patterns.Len())
}
