package steps

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/statistic"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/laser"
	"github.com/laseflow/laseflow/pkg/pattern"
)

// These kinds alone read a simulated device's truth.
func init() {
	ship(task.Define("score-modes", "Compare a mode table and its labels with a simulated device's truth, leaving out the labels of modes at their threshold.", scoreModes).Placed(task.Light))
	ship(task.Define("score-profiles", "Compare gain profiles with a simulated device's truth.", scoreProfiles).Placed(task.Light))
}

// Matching pairs the modes of a table with a simulated device's own.
type Matching struct {
	TrueWavelengths []float64 `unit:"nm"` // each line's mean centre over the shots in which it lases, on the fresh sample
	Match           []int     // for each true mode that is resolvable, its place in the table; otherwise −1

	Live       int `metric:""` // true modes that lase in at least 1% of shots
	Resolvable int `metric:""` // those of them with no other lasing mode within a line width
	Found      int `metric:""` // those of them that the table has, within half a line width
	Invented   int `metric:""` // modes of the table with no true mode of their own within a line width
}

// ModeScore says how right preprocessing was.
type ModeScore struct {
	Matching
	// The share of clear labels that are right, over the modes found. A mode is clearly on
	// where its true height is over a tenth of its mean when it lases. It is clearly off where
	// it is below threshold, however visible, and would stay so if the pump were two standard deviations of its jitter
	// stronger. The labels in between, at the threshold, are not scored.
	LabelAgreement float64 `metric:""`
	ClearShare     float64 // the share of those modes' labels that are clear
	// LabelAgreement without the allowance for jitter, so that a mode which the jitter lit counts as wrong.
	NominalAgreement float64
}

type scoreModesInputs struct {
	Device MicroringArray
	Data   Modes
}

func scoreModes(ctx task.Context, in scoreModesInputs, _ task.None) (ModeScore, error) {
	if err := needPatterns(in.Data.Patterns); err != nil {
		return ModeScore{}, err
	}
	if !in.Data.Origin.Simulated {
		return ModeScore{}, errNoTruth()
	}
	patterns := in.Data.Patterns.Rows()
	lines, err := benchOf(in.Device).Lines(ctx, patterns, in.Data.age)
	if err != nil {
		return ModeScore{}, err
	}
	// The pump's jitter is not on record, so near threshold the truth is open.
	harder := benchOf(in.Device)
	harder.Gain = slices.Clone(harder.Gain)
	floats.Scale(1+2*harder.Jitter, harder.Gain)
	pushed, err := harder.Lines(ctx, patterns, in.Data.age)
	if err != nil {
		return ModeScore{}, err
	}
	heights := laser.LasingPowers(lines)
	score := ModeScore{Matching: matchModes(asPumped(in.Device, lines), heights, in.Data.Wavelengths)}
	score.LabelAgreement, score.ClearShare = score.agreement(in.Data, heights, laser.LasingPowers(pushed))
	score.NominalAgreement, _ = score.agreement(in.Data, heights, heights)
	return score, nil
}

// agreement returns the share of the clear labels that are right, and the share of all that are clear.
func (s Matching) agreement(data Modes, heights, pushed [][]float64) (agreement, clearShare float64) {
	var right, judged float64
	for mode, m := range s.Match {
		if m < 0 {
			continue
		}
		_, mean := lasing(heights, mode)
		for i, row := range heights {
			if on := row[mode] > mean/10; on || row[mode] == 0 && pushed[i][mode] == 0 {
				if judged++; on == (data.Labels.Row(i)[m] == 1) {
					right++
				}
			}
		}
	}
	return right / max(judged, 1), judged / float64(max(s.Found*len(heights), 1))
}

func errNoTruth() error {
	return errors.New("these results come from a real laser, whose truth is unknown: score only what was measured on the simulated device")
}

// lasing returns the share of the shots in which a mode lases, and its mean height in those.
func lasing(heights [][]float64, mode int) (rate, mean float64) {
	count, sum := 0.0, 0.0
	for _, row := range heights {
		if row[mode] > 0 {
			count, sum = count+1, sum+row[mode]
		}
	}
	return count / float64(len(heights)), sum / max(count, 1)
}

// asPumped is a device with its modes at the wavelengths where a table of some shots quotes them.
func asPumped(device MicroringArray, lines [][]laser.Line) MicroringArray {
	device.Wavelengths = benchOf(device).MeanCentres(lines)
	return device
}

func matchModes(device MicroringArray, heights [][]float64, table []float64) Matching {
	truth, width := device.Wavelengths, device.Spectrometer.LineWidth
	rates := make([]float64, len(truth))
	for mode := range truth {
		rates[mode], _ = lasing(heights, mode)
	}
	s := Matching{TrueWavelengths: truth, Match: slices.Repeat([]int{-1}, len(truth)), Invented: len(table)}
	claimed := make([]bool, len(truth))
	for m, nm := range table {
		mode, distance := -1, width
		for other := range truth {
			if gap := math.Abs(truth[other] - nm); gap < distance && !claimed[other] {
				mode, distance = other, gap
			}
		}
		if mode >= 0 {
			claimed[mode] = true
			s.Invented--
			if distance < width/2 {
				s.Match[mode] = m
			}
		}
	}
	for mode, nm := range truth {
		resolvable := rates[mode] >= 0.01
		if resolvable {
			s.Live++
		}
		for other := range truth {
			if other != mode && rates[other] > 0 && math.Abs(truth[other]-nm) < width {
				resolvable = false
			}
		}
		if !resolvable {
			s.Match[mode] = -1
			continue
		}
		s.Resolvable++
		if s.Match[mode] >= 0 {
			s.Found++
		}
	}
	return s
}

// ProfileScore says how close gain profiles are to the true ones.
type ProfileScore struct {
	Matching
	Cosines []float64 // for each true mode, to its profile; 0 where Match is −1

	// Over the resolvable modes. One that the table lacks counts as 0.
	Median float64 `metric:"" name:"profile_cosine_median"`
	Least  float64 `metric:"" name:"profile_cosine_min"`

	// Pairs of modes found that are one supermode, a whole number of free spectral ranges
	// apart, and the share of them that are more alike in the similarity map than 95% of the other pairs.
	FSRPairs int     `metric:"" name:"fsr_pairs"`
	FSRSeen  float64 `metric:"" name:"fsr_pairs_share"`
}

type scoreProfilesInputs struct {
	Device   MicroringArray
	Profiles Profiled
}

func scoreProfiles(ctx task.Context, in scoreProfilesInputs, _ task.None) (ProfileScore, error) {
	device, profiles := in.Device, in.Profiles.profiles()
	if !profiles.Origin.Simulated {
		return ProfileScore{}, errNoTruth()
	}
	grid := device.Profiles.Shape[1:]
	if have := profiles.Profiles.Shape[1:]; !slices.Equal(have, grid) {
		return ProfileScore{}, fmt.Errorf("the profiles have %v pixels and the device %v: score them on the device that they came from", have, grid)
	}
	// Which modes are live, and where their lines stand, is judged on patterns of the scorer's own.
	pixels, err := pattern.Perlin{Rows: grid[0], Cols: grid[1], Scales: []float64{2, 3, 4, 6}}.Patterns(ctx, 2000)
	if err != nil {
		return ProfileScore{}, err
	}
	lines, err := benchOf(device).Lines(ctx, slices.Collect(slices.Chunk(pixels, grid[0]*grid[1])), func(shot int) int { return shot })
	if err != nil {
		return ProfileScore{}, err
	}
	score := ProfileScore{Matching: matchModes(asPumped(device, lines), laser.LasingPowers(lines), profiles.Wavelengths), Cosines: make([]float64, len(device.Wavelengths))}
	if score.Found == 0 {
		return ProfileScore{}, errors.New("the profiles have none of this device's modes: score them on the device that they came from")
	}

	cosines := make([]float64, score.Resolvable-score.Found)
	var twins, strangers []float64
	for mode, m := range score.Match {
		if m < 0 {
			continue
		}
		score.Cosines[mode] = statistic.Cosine(device.Profiles.Row(mode), profiles.Profiles.Row(m))
		cosines = append(cosines, score.Cosines[mode])
		for other, n := range score.Match[:mode] {
			switch {
			case n < 0:
			case sameSupermode(device, mode, other):
				twins = append(twins, profiles.Similarity.Row(m)[n])
			default:
				strangers = append(strangers, profiles.Similarity.Row(m)[n])
			}
		}
	}
	score.Median, score.Least = statistic.Median(cosines), slices.Min(cosines)
	score.FSRPairs, score.FSRSeen = len(twins), math.NaN()
	if len(twins) > 0 && len(strangers) > 0 {
		slices.Sort(strangers)
		bar := strangers[len(strangers)*95/100]
		seen := slices.DeleteFunc(twins, func(similarity float64) bool { return similarity <= bar })
		score.FSRSeen = float64(len(seen)) / float64(score.FSRPairs)
	}
	return score, nil
}

// sameSupermode reports whether two modes live in the same rings, at different orders. Those
// of one order that share rings are split only by the coupling, which is far less than
// a free spectral range.
func sameSupermode(d MicroringArray, a, b int) bool {
	nm := d.Wavelengths[a]
	fsr := laser.FreeSpectralRange(nm, d.Diameters[0])
	return math.Abs(nm-d.Wavelengths[b]) > fsr/2 && statistic.Cosine(d.RingShares[a], d.RingShares[b]) > 0.9
}
