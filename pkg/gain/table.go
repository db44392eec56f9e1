package gain

import "math"

// A table holds shots by column.
type table struct {
	Setup
	pumps
	shots          []Shot
	heights        [][]float64 // [modes, shots]
	squaredHeights [][]float64 // their squares
	floors         []float64   // counts, of each shot, as [Setup.Floor] has it
	clipped        [][]bool    // [modes, shots]
	lit            [][]int     // for each mode, the shots in which it has a height
	lasings        []float64   // the shots in which each mode lases
	typical        []float64   // counts, each mode's mean height when it lases
	age            int         // of the latest shot
	span           float64     // shots from the first to the latest
	times          []float64   // of each shot, from −1 at the first to 0 at the latest
}

func newTable(setup Setup, shots []Shot) *table {
	n, modes := len(shots), len(setup.Limits)
	t := &table{
		Setup: setup, shots: shots, pumps: newPumps(shots, setup.Rows*setup.Cols),
		heights: matrix[float64](modes, n), squaredHeights: matrix[float64](modes, n),
		clipped: matrix[bool](modes, n), lit: make([][]int, modes),
	}
	first := math.MaxInt
	for i, shot := range shots {
		t.floors = append(t.floors, setup.Floor(shot.Pattern))
		for m, height := range shot.Heights {
			t.heights[m][i] = float64(height)
			t.squaredHeights[m][i] = square(float64(height))
			if height > 0 {
				t.lit[m] = append(t.lit[m], i)
			}
		}
		for m, clipped := range shot.Clipped {
			t.clipped[m][i] = clipped != 0
		}
		first, t.age = min(first, shot.Age), max(t.age, shot.Age)
	}
	t.span = float64(t.age-first) + 1
	for _, shot := range shots {
		t.times = append(t.times, float64(shot.Age-t.age)/t.span)
	}
	for m, limit := range t.Limits {
		sum, count := limit, 1.0
		for _, height := range t.heights[m] {
			if height >= limit {
				sum, count = sum+height, count+1
			}
		}
		t.lasings, t.typical = append(t.lasings, count-1), append(t.typical, sum/count)
	}
	return t
}

// guess is a model that knows nothing but the size of each mode's peaks.
func (t *table) guess() *Model {
	model := &Model{Setup: t.Setup, Age: t.age, Jitter: 0.01, PowerResponse: 1, Regularisation: 1}
	for _, typical := range t.typical {
		model.Modes = append(model.Modes, Mode{Gain: make([]float64, len(t.pixels)), Competition: make([]float64, len(t.typical)), Noise: typical})
	}
	return model
}
