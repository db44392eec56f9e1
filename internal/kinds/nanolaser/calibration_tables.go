package nanolaser

import (
	"cmp"
	"strconv"

	"github.com/laseflow/laseflow/internal/spreadsheet"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/steps"
)

// calibrationTables are in the form that the kind lattice reads.
func calibrationTables(c steps.Calibration) ([]task.Output, error) {
	cavities := [][]string{{"cavity", "row", "col", "x", "y", "detuning", "detuning_error", "loss", "loss_error", "efficiency", "efficiency_error"}}
	for j, pixel := range c.Pixels {
		cavities = append(cavities, numberCells(
			float64(c.Number(j)), float64(pixel/c.Cols), float64(pixel%c.Cols), c.X[j], c.Y[j],
			c.Detunings[j], c.DetuningErrors[j], c.Losses[j], c.LossErrors[j], c.Efficiencies[j], c.EfficiencyErrors[j]))
	}
	bonds := [][]string{{"from", "to", "coupling", "coupling_error"}}
	for b, coupling := range c.Couplings {
		bonds = append(bonds, numberCells(float64(c.Number(c.From[b])), float64(c.Number(c.To[b])), coupling, c.CouplingErrors[b]))
	}
	cavityTable, cavityErr := spreadsheet.CSV(cavities)
	bondTable, bondErr := spreadsheet.CSV(bonds)
	return []task.Output{{Suffix: "/cavities.csv", Data: cavityTable}, {Suffix: "/bonds.csv", Data: bondTable}}, cmp.Or(cavityErr, bondErr)
}

func numberCells(values ...float64) []string {
	cells := make([]string, len(values))
	for i, value := range values {
		cells[i] = strconv.FormatFloat(value, 'g', 7, 64)
	}
	return cells
}
