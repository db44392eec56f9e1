package gain

import (
	"math"
	"slices"

	"github.com/laseflow/laseflow/internal/statistic"
	"github.com/laseflow/laseflow/internal/vector"
)

// significance is how many standard errors a lone term must stand out by to leave 0.
const significance = 2.5

// A sketch is one mode's profile as it stood before a pass, for the priors of all the modes.
type sketch struct {
	gain, around        []float64 // of each pixel, and of its surroundings
	standardError       float64   // of a pixel's gain
	noise, clippedError float64   // as in a regression
}

func (r *regression) sketch() sketch {
	return sketch{slices.Clone(r.gain()), smooth(r.gain(), r.Rows, r.Cols), r.pixelError(), r.noise, r.clippedError}
}

// pixelError is the standard error of a lone pixel that is on half of the time.
func (r *regression) pixelError() float64 {
	return 2 / math.Sqrt(r.totalWeight+1/square(r.typical[r.mode]))
}

// setPrior gives each term a Gaussian prior, which its bound cuts off at 0.
// Floor and spread scale the two parts of its width, and are 1 while fitting.
func (r *regression) setPrior(floor, spread float64) {
	r.setGainPrior(floor, spread)
	r.setCompetitionPrior(floor)
	const bleachingSpread = 0.03 // between modes, over a run
	r.priorMean[r.bleachingTerm()] = r.bleaching
	r.priorPrecision[r.bleachingTerm()] = 1 / square(bleachingSpread+math.Abs(r.bleaching)/2)
}

// setGainPrior expects a pixel to have some of the gain ν of its surroundings, give or take ν.
// To that width comes a floor, set by the standard error, and the mean is lowered by the floor
// times the regularisation. Far from any gain this acts as a lasso, and within a mode as
// smoothing, so one prior serves confined and extended modes.
func (r *regression) setGainPrior(floor, spread float64) {
	const shrinkage = 0.6 // ν comes from the fit itself, which would otherwise be free to inflate it
	slack, own := r.pixelError()/significance, r.sketches[r.mode]
	// From k shots no pixel can stand out by more than √k, so a rare mode is asked for less.
	lasso := r.regularisation * min(1, math.Sqrt((r.lasings[r.mode]+1)/ampleLasings))
	everywhere := statistic.Median(slices.Clone(own.around)) / 2 // 0 for a confined mode
	for j, around := range own.around {
		texture := 1.0
		around += everywhere
		if around > 0 {
			texture = r.texture(j)
		}
		r.priorMean[j] = shrinkage*around*texture - lasso*slack
		r.priorPrecision[j] = 1 / square(spread*around*(1+texture)/2+floor*slack)
	}
}

// texture is a pixel's gain over that of its surroundings, as the other modes that are
// clearly there have it. They all lie in one structure, with the same gaps and ridges.
func (r *regression) texture(j int) float64 {
	const untextured = 0.3 // in modes, the weight of there being no texture
	all, own := r.textures[j], r.sketches[r.mode].textureAt(j)
	return (untextured + max(all.pull-own.pull, 0)) / (untextured + max(all.precision-own.precision, 0))
}

// textureAt is what one mode says of a pixel's texture. Its precision nears 1 where the mode is clearly there.
func (s *sketch) textureAt(j int) evidence {
	if s.around[j] <= 0 {
		return evidence{}
	}
	trust := s.around[j] / (square(s.around[j]) + square(2*s.standardError))
	return evidence{precision: trust * s.around[j], pull: trust * s.gain[j]}
}

func (l *learner) poolTexture() {
	clear(l.textures)
	for m := range l.sketches {
		for j := range l.textures {
			l.textures[j].add(l.sketches[m].textureAt(j))
		}
	}
}

// setCompetitionPrior expects competition in proportion to the overlap of two profiles.
//
// Where one mode lases only beside another of the same profile, the shots cannot tell its gain
// from their competition, and the noise in the other's height alone would pull both down.
// The anchor outweighs that noise, and gives way to any real evidence.
func (r *regression) setCompetitionPrior(floor float64) {
	const crossSaturation, outweigh = 0.5, 4
	// An anchor that outweighed a greater scatter would hold the term against real evidence too.
	scatter := min(r.scatter, 0.02)
	total := r.totalWeight + 1/square(r.typical[r.mode])
	for n, now := range r.competition() {
		rival, of := r.sketches[n], r.rivals[n]
		shotNoise := min(square(rival.noise)/r.typical[n], square(r.noise)/r.typical[r.mode]) // variance a count
		// This is the weighted sum of the variances of the rival's heights.
		noise := shotNoise*of.heights + square(scatter)*of.squares + square(rival.clippedError)*of.clipped
		sum, squares := of.heights, of.squares+square(r.typical[n]/r.typical[r.mode])
		standardError := 1 / math.Sqrt(max(squares-sum*sum/total, 1e-6*squares))
		slack := standardError / significance
		expected := crossSaturation * r.overlap[r.mode][n]
		precision := 1 / square(expected+now+floor*slack)
		r.anchors[n] = outweigh * noise

		term := r.pixels + n
		r.priorPrecision[term] = precision + r.anchors[n]
		r.priorMean[term] = expected - slack*precision/r.priorPrecision[term]
	}
}

// measureOverlaps finds what each mode m would lose to each mode n if both drew on the
// gain under their own profiles, and saturated the other as much as themselves.
func (l *learner) measureOverlaps() {
	const most = 10 // keeps a mode that is hardly known from seeming to quench the rest
	byPixel := matrix[float64](l.pixels, len(l.modes))
	for m, s := range l.sketches {
		for j, gain := range s.gain {
			byPixel[j][m] = gain
		}
	}
	shared := make([]float64, len(l.modes))
	for n, rival := range l.sketches {
		clear(shared)
		for j, gain := range rival.gain {
			if gain != 0 {
				vector.AddScaled(shared, gain, byPixel[j])
			}
		}
		for m := range shared {
			l.overlap[m][n] = min(share(shared[m], shared[n]), most*l.typical[m]/l.typical[n])
		}
	}
}

// likeness is the square of the cosine between two profiles.
func (l *learner) likeness(m, n int) float64 { return min(l.overlap[m][n]*l.overlap[n][m], 1) }

// smooth averages an image over each pixel's 3×3 neighbourhood, with binomial weights.
func smooth(image []float64, rows, cols int) []float64 {
	along := func(image []float64, stride, length int) []float64 {
		out := make([]float64, len(image))
		for j, value := range image {
			before, after, at := value, value, j/stride%length
			if at > 0 {
				before = image[j-stride]
			}
			if at < length-1 {
				after = image[j+stride]
			}
			out[j] = (before + 2*value + after) / 4
		}
		return out
	}
	return along(along(image, 1, cols), cols, rows)
}
