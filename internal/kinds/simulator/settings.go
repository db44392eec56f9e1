package simulator

import (
	"fmt"
	"maps"
	"slices"

	"github.com/laseflow/laseflow/pkg/laser"
	"github.com/laseflow/laseflow/pkg/steps"
)

// The simulated device's two settings and its reading. Each is a multiple of the nominal value.
const power, exposure, pulseEnergy = "power", "exposure", "pulse_energy"

func settingRanges() map[string]steps.Range {
	return map[string]steps.Range{power: {Min: 0, Max: 2, Unit: "relative"}, exposure: {Min: 0.01, Max: 20, Unit: "relative"}}
}

func checkSettings(request steps.ShotRequest) error {
	ranges := settingRanges()
	asked := map[string][]float64{}
	maps.Copy(asked, request.Swept)
	for name, value := range request.Settings {
		asked[name] = slices.Concat(asked[name], []float64{value})
	}
	for _, name := range slices.Sorted(maps.Keys(asked)) {
		limits, known := ranges[name]
		if !known {
			return fmt.Errorf("the simulated device has no setting %q: it has %s and %s", name, exposure, power)
		}
		for _, value := range asked[name] {
			if !(limits.Min <= value && value <= limits.Max) {
				return fmt.Errorf("the setting %s cannot be %g: the simulated device takes %g to %g", name, value, limits.Min, limits.Max)
			}
		}
	}
	return nil
}

// conditionsOf gives both settings of each shot.
func conditionsOf(request steps.ShotRequest) map[string][]float64 {
	conditions := map[string][]float64{}
	for _, name := range []string{power, exposure} {
		for shot := range request.Count() {
			value, asked := request.Setting(name, shot)
			if !asked {
				value = 1
			}
			conditions[name] = append(conditions[name], value)
		}
	}
	return conditions
}

func referenceSettings(request steps.ShotRequest) laser.Settings {
	settings := map[string]float64{power: 1, exposure: 1}
	maps.Copy(settings, request.Settings)
	return laser.Settings{Power: settings[power], Exposure: settings[exposure]}
}
