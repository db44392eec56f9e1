package report

import (
	"cmp"
	"slices"
)

// place is where a box stands in a layer, or where its result passes through one.
// All the lines that leave a box share their places, so that they run as one bundle.
type place struct {
	box          *Box // nil for a line that passes
	layer        int
	x, width     float64 // x is the centre
	above, below []*place
}

// arrange lays boxes out in layers, each box below all its inputs, by Sugiyama's method.
func arrange(boxes []Box, width func(Box) float64) [][]*place {
	var layers [][]*place
	put := func(p *place) *place {
		for len(layers) <= p.layer {
			layers = append(layers, nil)
		}
		layers[p.layer] = append(layers[p.layer], p)
		return p
	}
	join := func(from, to *place) *place {
		from.below, to.above = append(from.below, to), append(to.above, from)
		return to
	}
	trails := make([][]*place, len(boxes)) // a box, and its line in each layer below
	for i, layer := range depths(boxes) {
		own := put(&place{box: &boxes[i], layer: layer, width: width(boxes[i])})
		trails[i] = []*place{own}
		for _, from := range boxes[i].Inputs {
			first := trails[from][0].layer
			for n := len(trails[from]); first+n < layer; n++ {
				trails[from] = append(trails[from], join(trails[from][n-1], put(&place{layer: first + n})))
			}
			join(trails[from][layer-1-first], own)
		}
	}
	relax(layers)
	return layers
}

// depths puts each box just below its deepest input, and one without inputs just above its first use.
func depths(boxes []Box) []int {
	depth, firstUse := make([]int, len(boxes)), map[int]int{}
	for i, b := range boxes {
		for _, from := range b.Inputs {
			depth[i] = max(depth[i], depth[from]+1)
		}
		for _, from := range b.Inputs {
			firstUse[from] = min(cmp.Or(firstUse[from], depth[i]), depth[i])
		}
	}
	for i, use := range firstUse {
		if len(boxes[i].Inputs) == 0 {
			depth[i] = use - 1
		}
	}
	return depth
}

// relax sweeps down and up, and draws each place to the mean of its neighbours.
// The first sweeps also reorder the layers, which undoes crossings; the rest only straighten.
func relax(layers [][]*place) {
	const ordering, straightening = 9, 12
	for sweep := range ordering + straightening {
		order := slices.All(layers)
		if sweep%2 == 1 {
			order = slices.Backward(layers)
		}
		for _, layer := range order {
			for _, p := range layer {
				switch {
				case sweep >= ordering:
					p.moveAmong(slices.Concat(p.above, p.below))
				case sweep%2 == 1:
					p.moveAmong(p.below)
				default:
					p.moveAmong(p.above)
				}
			}
			if sweep < ordering {
				slices.SortStableFunc(layer, func(a, b *place) int { return cmp.Compare(a.x, b.x) })
			}
			separate(layer)
		}
	}
}

func (p *place) moveAmong(neighbours []*place) {
	if len(neighbours) > 0 {
		p.x = 0
	}
	for _, n := range neighbours {
		p.x += n.x / float64(len(neighbours))
	}
}

// separate moves places as little as it can, in the least-squares sense, until none overlap.
// That is isotonic regression: neighbours that collide are pooled, and move as one.
func separate(layer []*place) {
	const gap = 14
	type pool struct{ sum, count float64 }
	var pools []pool
	packed := make([]float64, len(layer)) // the centres, were all to touch
	for i, p := range layer {
		if i > 0 {
			packed[i] = packed[i-1] + gap + (layer[i-1].width+p.width)/2
		}
		next := pool{p.x - packed[i], 1}
		for n := len(pools) - 1; n >= 0 && pools[n].sum/pools[n].count > next.sum/next.count; n-- {
			next, pools = pool{next.sum + pools[n].sum, next.count + pools[n].count}, pools[:n]
		}
		pools = append(pools, next)
	}
	i := 0
	for _, p := range pools {
		for range int(p.count) {
			layer[i].x = packed[i] + p.sum/p.count
			i++
		}
	}
}
