package gain

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// significance is how many standard errors a lone term must stand out by to leave 0.
const significance = 2.5

// setPrior gives each term a Gaussian prior, which its bound cuts off at 0.
//
// A pixel is expected to have the gain ν of its surroundings, give or take ν. To that
// width comes a floor f, set by the standard error, and the mean is lowered by as much.
// Far from any gain this acts as a lasso, and within a mode as mild smoothing, so one
// prior serves confined and extended modes. Width is the floor's multiple of f.
func (r *regression) setPrior(width float64) {
	set := func(term int, around, spread, standardError float64) {
		floor := standardError / significance
		r.expected[term], r.stiff[term] = around-floor, r.regularisation/square(spread+width*floor)
	}
	total := floats.Sum(r.weight) + 1/square(r.typical[r.mode])
	pixelError := 2 / math.Sqrt(total) // a pixel that is on half of the time has a variance of 1/4
	for j, around := range smooth(r.gain(), r.Rows, r.Cols) {
		set(j, around, around, pixelError)
	}
	for n, now := range r.competition() {
		sum, squares := 0.0, square(r.typical[n]/r.typical[r.mode])
		for i, height := range r.heights[n] {
			sum, squares = sum+r.weight[i]*float64(height), squares+r.weight[i]*square(float64(height))
		}
		around := r.expectedCompetition(r.mode, n)
		set(len(r.pixels)+n, around, around+now, 1/math.Sqrt(max(squares-sum*sum/total, 1e-6*squares)))
	}
	const bleachingSpread = 0.03 // between modes, over a run
	r.expected[r.bleachingTerm()], r.stiff[r.bleachingTerm()] = r.bleaching, 1/square(bleachingSpread+math.Abs(r.bleaching)/2)
}

// smooth averages an image over each pixel's 3×3 neighbourhood, with binomial weights.
func smooth(image []float64, rows, cols int) []float64 {
	along := func(image []float64, stride, length int) []float64 {
		out := make([]float64, len(image))
		for j, value := range image {
			before, after := value, value
			if at := j / stride % length; at > 0 {
				before = image[j-stride]
			}
			if at := j / stride % length; at < length-1 {
				after = image[j+stride]
			}
			out[j] = (before + 2*value + after) / 4
		}
		return out
	}
	return along(along(image, 1, cols), cols, rows)
}
