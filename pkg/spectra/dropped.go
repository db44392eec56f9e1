package spectra

import "slices"

// Dropped lists the frames that the detector failed to deliver: those with one value
// throughout, in a run whose frames otherwise show noise. Where a background was cut
// at zero, a flat frame is merely dark, and none is listed.
func (r Run) Dropped() []int {
	var flat []int
	var samples, atFloor int
	for i, frame := range r.Spectra {
		if !slices.ContainsFunc(frame, func(v float32) bool { return v != frame[0] }) {
			flat = append(flat, i)
		} else if samples < 1<<16 {
			floor := slices.Min(frame)
			for _, v := range frame {
				if samples++; v == floor {
					atFloor++
				}
			}
		}
	}
	// Noise that is cut at its mean leaves half the samples on the floor, but never a whole frame.
	if 4*atFloor >= 3*samples {
		return nil
	}
	return flat
}

// Without returns the run less some shots, whose numbers ascend. It shares the spectra.
func (r Run) Without(shots []int) Run {
	r.Spectra, r.ReferenceShots = Omit(r.Spectra, shots), slices.Clone(r.ReferenceShots)
	for i, before := range r.ReferenceShots {
		gone, _ := slices.BinarySearch(shots, before)
		r.ReferenceShots[i] -= gone
	}
	return r
}

// Omit returns the rows other than those of the shots, whose numbers ascend.
func Omit[Row any](rows []Row, shots []int) []Row {
	kept := make([]Row, 0, len(rows))
	for i, row := range rows {
		if _, gone := slices.BinarySearch(shots, i); !gone {
			kept = append(kept, row)
		}
	}
	return kept
}
