package zeromode

// Black returns the level of no light in each pixel: the least of its values, or 0 if that is lower.
// It is nil where no value is negative.
//
// The pump |M·I| is the same for I and −I, so images that are centred on zero lose what tells
// one side of their mean from the other. With their black level subtracted, they are light again.
func Black(images [][]float64) []float64 {
	var black []float64
	for _, image := range images {
		for j, pixel := range image {
			if pixel >= 0 {
				continue
			}
			if black == nil {
				black = make([]float64, len(image))
			}
			black[j] = min(black[j], pixel)
		}
	}
	return black
}
