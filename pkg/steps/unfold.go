package steps

import (
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/nets"
)

func init() {
	ship(task.Define("unfold", "Read each mode's gain profile from the weights of a spectral network.", unfold).Placed(task.Light))
}

type unfoldInputs struct{ Model SN }

func unfold(_ task.Context, in unfoldInputs, _ task.None) (Profiles, error) {
	sn, modes := in.Model.Network, len(in.Model.Wavelengths)
	profiles := weightsOf(sn).Unfold()
	return Profiles{
		Wavelengths: sn.Wavelengths,
		Profiles:    h5.Array[float64]{Shape: []int{modes, sn.Rows, sn.Cols}, Data: profiles.RawMatrix().Data},
		Similarity:  h5.Array[float64]{Shape: []int{modes, modes}, Data: nets.Similarity(profiles).RawMatrix().Data},
		Origin:      sn.Origin,
	}, nil
}
