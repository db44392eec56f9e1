package nets

// Confusion counts the labels of one mode, by prediction and truth.
type Confusion struct{ TrueOn, FalseOn, TrueOff, FalseOff int }

// Precision is the share of predicted lasing that was real, or 0 where none was predicted.
func (c Confusion) Precision() float64 { return share(c.TrueOn, c.TrueOn+c.FalseOn) }

// Recall is the share of real lasing that was predicted, or 0 where there was none.
func (c Confusion) Recall() float64 { return share(c.TrueOn, c.TrueOn+c.FalseOff) }

// Score holds the Confusion of each mode.
type Score []Confusion

// Compare scores predicted labels against true ones of the same shape.
func Compare(predicted, truth [][]uint8) Score {
	if len(truth) == 0 {
		return nil
	}
	score := make(Score, len(truth[0]))
	for shot, labels := range truth {
		for m, label := range labels {
			switch on := predicted[shot][m] == 1; {
			case on && label == 1:
				score[m].TrueOn++
			case on:
				score[m].FalseOn++
			case label == 1:
				score[m].FalseOff++
			default:
				score[m].TrueOff++
			}
		}
	}
	return score
}

// Accuracy is the share of all labels that were predicted rightly.
func (s Score) Accuracy() float64 {
	return s.shareOfLabels(func(c Confusion) int { return c.TrueOn + c.TrueOff })
}

// AlwaysOff is the accuracy of predicting that nothing ever lases.
func (s Score) AlwaysOff() float64 {
	return s.shareOfLabels(func(c Confusion) int { return c.TrueOff + c.FalseOn })
}

func (s Score) shareOfLabels(count func(Confusion) int) float64 {
	part, whole := 0, 0
	for _, c := range s {
		part += count(c)
		whole += c.TrueOn + c.FalseOn + c.TrueOff + c.FalseOff
	}
	return share(part, whole)
}

// MacroF1 is the mean over modes of the harmonic mean of precision and recall.
// It leaves out a mode that neither lased nor was predicted to.
func (s Score) MacroF1() float64 {
	sum, modes := 0.0, 0
	for _, c := range s {
		if whole := 2*c.TrueOn + c.FalseOn + c.FalseOff; whole > 0 {
			sum += share(2*c.TrueOn, whole)
			modes++
		}
	}
	return sum / float64(max(modes, 1))
}

func share(part, whole int) float64 { return float64(part) / float64(max(whole, 1)) }
