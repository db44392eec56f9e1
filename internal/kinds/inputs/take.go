package inputs

import (
	"github.com/laseflow/laseflow/internal/take"
	"github.com/laseflow/laseflow/pkg/steps"
)

// TakeNumber tells apart the runs of the same patterns.
func TakeNumber(request steps.ShotRequest) int {
	if !request.TiedToAge {
		return request.Take
	}
	return take.AtAge(request.Take, request.Fired)
}

// ReferenceShots says how many shots come before each reference.
func ReferenceShots(r steps.ShotRequest) []int {
	shots := []int{0}
	for n := r.ReferenceEvery; n > 0 && n < r.Count(); n += r.ReferenceEvery {
		shots = append(shots, n)
	}
	return append(shots, r.Count())
}
