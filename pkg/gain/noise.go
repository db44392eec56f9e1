package gain

import "math"

// observe finds the net gain that each shot's height implies, and its standard deviation. The variance is
//
//	noise²·(1 + I/typical)/2 + scatter²·(I² + Σ (cₙIₙ)²) + (jitter·G)²
//
// with further parts for a clipped peak and for a faint one. The competitors' heights
// count because they are read with the same scatter as the mode's own.
func (r *regression) observe() {
	clear(r.exposure)
	for n, c := range r.competition() {
		if c != 0 {
			for _, p := range r.ofMode[n] {
				r.exposure[p.shot] += square(c * p.height())
			}
		}
	}
	for i, net := range r.net {
		source := r.spontaneous * r.gross[i]
		height := max(r.height[i], r.faintest[i])
		observed, slope := impliedNetGain(height, source)
		r.observed[i] = observed

		// Were the reading alone to set its variance, those that fell low would count for more.
		level := height
		if net > 0 {
			level = (height + rounded(net, source)) / 2
		}
		r.exposure[i] += square(slope * level)
		variance := square(r.scatter)*r.exposure[i] + r.faintVariance(i, slope)
		if r.clipped[i] {
			variance += square(r.clippedError * height)
		}
		r.readingVariance[i] = variance

		r.sigma[i] = math.Sqrt(variance + r.noiseVariance(r.height[i]) + r.excessVariance[i]*square(r.gross[i]))
	}
}

// relativeNoise is the mode's noise over its gain at a typical height.
func (r *regression) relativeNoise() float64 {
	return r.noise / (max(r.loss, 0) + r.typical[r.mode])
}

// noiseVariance is the part of a shot's variance that the mode's own noise makes. Half of it grows with the light, as shot noise does.
func (r *regression) noiseVariance(height float64) float64 {
	return square(r.noise) * (1 + height/r.typical[r.mode]) / 2
}

// faintVariance is what the background adds below threshold, where a small change
// in the height stands for a large one in the net gain. Slope is their ratio.
func (r *regression) faintVariance(i int, slope float64) float64 {
	const significance = 4 // of the faintest line that is seen
	return (square(slope) - 1) * square(r.faintest[i]/significance)
}

// residuals sums what some shots say of two parts of their variance. With e for a shot's squared residual over its
// variance, u is the share of that variance that the mode's noise makes, and v its relative slope against scatter².
type residuals struct {
	count      float64
	u, v       float64
	ue, ve     float64
	uu, uv, vv float64
}

func (s *residuals) add(e, u, v float64) {
	s.count++
	s.u += u
	s.v += v
	s.ue += u * e
	s.ve += v * e
	s.uu += u * u
	s.uv += u * v
	s.vv += v * v
}

// measureNoise scales the noise to the residuals, given how many terms were free to shrink them.
// It also says what they make of the scatter, if the noise is free to follow, by Fisher's scoring.
func (r *regression) measureNoise(freedom float64) {
	const outlier = 9 // the most that one squared residual counts for, in variances
	var whole, clipped residuals
	for i, net := range r.net {
		if !r.seen(i) && net <= r.observed[i] {
			continue
		}
		variance := square(r.sigma[i])
		e := min(square(net-r.observed[i])/variance, outlier)
		if r.clipped[i] {
			clipped.add(e, 1, 0)
		} else {
			whole.add(e, r.noiseVariance(r.height[i])/variance, r.exposure[i]/variance)
		}
	}
	// This share of the variance stays in the residuals, and the fit takes up the rest.
	kept := max(1-freedom/(whole.count+clipped.count+1), 0.25)

	noisePull := whole.ue/kept - whole.u
	scatterPull := whole.ve/kept - whole.v
	follows := share(whole.uv, whole.uu)
	r.scatterEvidence = evidence{
		precision: (whole.vv - follows*whole.uv) / 2,
		pull:      (scatterPull - follows*noisePull) / 2,
	}

	factor := func(s residuals) float64 {
		return min(max(math.Sqrt((s.ue+1)/(kept*s.u+1)), 0.5), 2)
	}
	r.noise = min(max(r.noise*factor(whole), r.Limits[r.mode]/5), 2*r.typical[r.mode])
	r.clippedError = min(max(r.clippedError*factor(clipped), 0.005), 1)
}

// measureScatter takes half of a step in the square of the scatter, on the evidence of all the modes.
func (l *learner) measureScatter() {
	const most = 0.5 // beyond which the errors are no longer scatter about a height
	var all evidence
	for _, r := range l.modes {
		all.add(r.scatterEvidence)
	}
	if all.precision > 0 {
		variance := square(l.scatter) + all.pull/all.precision/2
		l.scatter = min(math.Sqrt(max(variance, 0)), most)
	}
}
