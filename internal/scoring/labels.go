package scoring

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/pkg/laser"
	"github.com/laseflow/laseflow/pkg/pattern"
)

// Table is the modes that were found in some shots.
type Table struct {
	Wavelengths []float64 // nm
	Patterns    []pattern.Pump
	Labels      [][]uint8          // a row a shot, with 1 for each mode that is said to lase
	Age         func(shot int) int // how many shots the sample had taken before one
}

// ModeScore says how right a [Table] is.
//
// A mode is clearly on where its true power is over a tenth of its mean when it lases. It is clearly
// off where it is below threshold, and would stay so under a pump that is stronger by two standard
// deviations of its jitter, since the jitter of a shot is not on record. Other labels are not judged.
type ModeScore struct {
	Matching
	LabelAgreement   float64 // the share of the clear labels that are right, over the modes found
	ClearShare       float64 // the share of those modes' labels that are clear
	NominalAgreement float64 // LabelAgreement without the allowance for jitter
}

// Modes scores a table against the bench that took its shots.
func Modes(ctx context.Context, bench *laser.Bench, table Table) (ModeScore, error) {
	lines, err := bench.Lines(ctx, table.Patterns, table.Age)
	if err != nil {
		return ModeScore{}, err
	}
	harder := *bench
	harder.Gain = slices.Clone(bench.Gain)
	floats.Scale(1+2*bench.Jitter, harder.Gain)
	pushed, err := harder.Lines(ctx, table.Patterns, table.Age)
	if err != nil {
		return ModeScore{}, err
	}
	powers := laser.LasingPowers(lines)
	score := ModeScore{Matching: Match(table.Wavelengths, bench.MeanCentres(lines), bench.Spectrometer.LineWidth, powers)}
	score.LabelAgreement, score.ClearShare = score.agreement(table.Labels, powers, laser.LasingPowers(pushed))
	score.NominalAgreement, _ = score.agreement(table.Labels, powers, powers)
	return score, nil
}

// agreement returns the share of the clear labels that are right, and the share of all that are clear.
func (m Matching) agreement(labels [][]uint8, powers, pushed [][]float64) (agreement, clearShare float64) {
	var right, judged float64
	for mode, place := range m.Match {
		if place < 0 {
			continue
		}
		_, mean := lasing(powers, mode)
		for shot := range powers {
			on := powers[shot][mode] > mean/10
			off := powers[shot][mode] == 0 && pushed[shot][mode] == 0
			if !on && !off {
				continue
			}
			judged++
			if on == (labels[shot][place] == 1) {
				right++
			}
		}
	}
	return right / max(judged, 1), judged / float64(max(m.Found*len(powers), 1))
}
