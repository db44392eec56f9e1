package measurement

import "slices"

// A request with swept settings fires every pattern at one value, and then at the next. When its
// patterns grow in number, the new ones come after all the shots that there are, in a pass of their own
// through the values. So a record stays in the order of time, as its references and the sample's age need.

// perValue is how many shots are taken at one value of the swept settings: all of them, if nothing is swept.
func (r Request) perValue() int {
	shots := len(r.Pumps)
	for start := 0; start < len(r.Pumps); {
		start = r.sameSettingsUntil(start, len(r.Pumps))
		shots = greatestCommonDivisor(shots, start)
	}
	return shots
}

func greatestCommonDivisor(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// inPasses gives the request that goes through the values once for each of some rising counts.
// At each value, a pass takes the shots from the count before up to its own.
func (r Request) inPasses(counts ...int) Request {
	perValue, from := r.perValue(), 0
	passes := r
	passes.Pumps, passes.Swept = nil, map[string][]float64{}
	for _, to := range counts {
		for start := 0; start < len(r.Pumps); start += perValue {
			passes.Pumps = append(passes.Pumps, r.Pumps[start+from:start+to]...)
			for name, values := range r.Swept {
				passes.Swept[name] = append(passes.Swept[name], values[start+from:start+to]...)
			}
		}
		from = to
	}
	return passes
}

// arrange puts the job's shots in the order of a record whose earlier passes ended at some counts.
func (j *job) arrange(earlierPasses []int) {
	j.earlierPasses, j.Request = earlierPasses, j.asked
	if len(earlierPasses) > 0 {
		j.Request = j.asked.inPasses(append(slices.Clip(earlierPasses), j.asked.perValue())...)
	}
}

// passes gives the counts at which a record's earlier passes ended.
func (r *record) passes() []int {
	if r.newest == nil {
		return nil
	}
	return r.newest.EarlierPasses
}
