package models

import (
	"github.com/laseflow/laseflow/internal/statistic"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/steps"
)

type unfoldInputs struct{ Model steps.SN }

func unfold(_ task.Context, in unfoldInputs, _ task.None) (steps.Profiles, error) {
	sn, modes := in.Model.Network, len(in.Model.Wavelengths)
	profiles := h5.Array[float64]{Shape: []int{modes, sn.Rows, sn.Cols}, Data: weightsOf(sn).Unfold().RawMatrix().Data}
	return steps.Profiles{
		Wavelengths: sn.Wavelengths,
		Profiles:    profiles,
		Similarity:  h5.Array[float64]{Shape: []int{modes, modes}, Data: statistic.Cosines(profiles.Rows())},
		Origin:      sn.Origin,
	}, nil
}
