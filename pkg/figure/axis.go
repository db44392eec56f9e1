package figure

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot/vg"
)

// Axis is one direction of a panel.
type Axis struct {
	Label    string  // the quantity and its unit, which also heads its column in the CSV
	Min, Max float64 // both 0 for the data's range with a margin; a Min above Max reverses the axis
	Ceiling  float64 // a value that the quantity cannot pass, such as 1 for a share, and at which error bars are cut; 0 for none
	Log      bool
	Whole    bool    // it counts something, so that ticks are whole numbers
	Headroom float64 // leaves this share of the data's range free above it, for labels
	Ticks    []Tick  // names places, in the CSV too; nil for round numbers. Labels that would collide are thinned out
	Names    bool    // no label of Ticks can be told from its neighbours', so they turn upright sooner than being thinned out
	Hidden   bool    // no ticks and no label
}

// Tick is a mark on an axis. Without a label it is a minor one.
type Tick struct {
	Value float64
	Label string
}

func (t Tick) minor() bool { return t.Label == "" }

func labelled(ticks []Tick) []Tick { return slices.DeleteFunc(slices.Clone(ticks), Tick.minor) }

// extent is the range of some finite values.
type extent struct{ low, high, leastPositive float64 }

func noExtent() extent { return extent{math.Inf(1), math.Inf(-1), math.Inf(1)} }

func (e *extent) add(values ...float64) {
	for _, v := range values {
		if finite(v) {
			e.low, e.high = min(e.low, v), max(e.high, v)
			if v > 1/huge {
				e.leastPositive = min(e.leastPositive, v)
			}
		}
	}
}

// huge bounds the values that are drawn, so that no range or tick overflows.
const huge = 1e100

func finite(v float64) bool { return math.Abs(v) < huge }

// narrowest is the least range that ticks can resolve.
func narrowest(low, high float64) float64 { return max(1e-9*max(-low, high), 1/huge) }

// spanning returns the axis with its range settled.
func (a Axis) spanning(data extent) Axis {
	if a.Min != a.Max {
		return a
	}
	low, high := data.low, data.high
	if a.Log = a.Log && high > 1/huge; a.Log {
		low, high = math.Log10(data.leastPositive), math.Log10(high)
	}
	if low > high {
		low, high = 0, 1
	}
	if high-low <= narrowest(low, high) {
		half := math.Abs(high) / 20
		if a.Whole || a.Log || half < 1/huge {
			half = max(1, half/1e5)
		}
		low, high = low-half, high+half
	}
	margin := (high - low) / 20
	a.Min, a.Max = low-margin, high+margin+a.Headroom*(high-low)
	if a.Log {
		a.Min, a.Max = math.Pow(10, a.Min), math.Pow(10, a.Max)
	}
	if ceiling := a.ceilingOver(data); a.Min < ceiling {
		a.Max = min(a.Max, ceiling)
	}
	return a
}

// ceilingOver is where the axis must end. No margin carries it past 1 or 100, since the data may be shares or percentages.
func (a Axis) ceilingOver(data extent) float64 {
	switch {
	case a.Ceiling != 0:
		return a.Ceiling
	case a.Whole || a.Log || a.Headroom > 0 || data.high <= 0 || data.high > 100:
		return math.Inf(1)
	case data.high <= 1:
		return 1
	}
	return 100
}

// shows reports whether a value has a place on the axis, if perhaps beyond its ends.
func (a Axis) shows(v float64) bool { return finite(v) && (v > 0 || !a.Log) }

// clamp is the value on the axis that is nearest to v.
func (a Axis) clamp(v float64) float64 { return max(min(a.Min, a.Max), min(max(a.Min, a.Max), v)) }

// excludes reports whether a value lies beyond the axis's ends.
func (a Axis) excludes(v float64) bool { return v < min(a.Min, a.Max) || v > max(a.Min, a.Max) }

// share is how far along the axis a value lies.
func (a Axis) share(v float64) float64 {
	if a.Log {
		return math.Log(v/a.Min) / math.Log(a.Max/a.Min)
	}
	return (v - a.Min) / (a.Max - a.Min)
}

// ticks returns as many ticks as read well along a length. room is what one label needs of that.
func (a Axis) ticks(length vg.Length, room func(label string) vg.Length) []Tick {
	if a.Hidden {
		return nil
	}
	fits := func(ticks []Tick) bool {
		major := labelled(ticks)
		for i := 1; i < len(major); i++ {
			p, q := major[i-1], major[i]
			if length*vg.Length(math.Abs(a.share(q.Value)-a.share(p.Value))) < (room(p.Label)+room(q.Label))/2 {
				return false
			}
		}
		return true
	}
	low, high := min(a.Min, a.Max), max(a.Min, a.Max)
	if a.Ticks != nil {
		return thinned(slices.DeleteFunc(slices.Clone(a.Ticks), func(t Tick) bool { return a.excludes(t.Value) }), fits)
	}
	if a.Log && high/low > 5 {
		if a.Whole {
			low = max(low, 1)
		}
		dense, sparse := decades(low, high, 1, 2, 5), decades(low, high, 1, 3)
		switch {
		case high/low >= 100:
			return thinned(decades(low, high, 1), fits)
		case !fits(dense) && len(labelled(sparse)) > 1:
			return thinned(sparse, fits)
		}
		return thinned(dense, fits)
	}
	const most = 8 // intervals, on any axis
	var last []Tick
	for power := int(math.Floor(math.Log10((high - low) / most))); ; power++ {
		for _, digit := range []float64{1, 2, 5} {
			if digit*math.Pow10(power)*most < high-low || a.Whole && power < 0 {
				continue
			}
			ticks := multiples(low, high, digit, power)
			if len(ticks) < 2 && last != nil {
				return thinned(last, fits) // one number alone gives no scale
			}
			if last = ticks; fits(ticks) {
				return ticks
			}
		}
	}
}

// thinned keeps every nth label, for the least n that fits. The other ticks become minor.
// The last n that it tries before a lone label keeps the two outermost, which give a scale.
func thinned(ticks []Tick, fits func([]Tick) bool) []Tick {
	for every := 1; ; every++ {
		thin, seen := slices.Clone(ticks), 0
		for i, tick := range thin {
			if !tick.minor() {
				if seen%every != 0 {
					thin[i].Label = ""
				}
				seen++
			}
		}
		if fits(thin) {
			return thin
		}
	}
}

// multiples lists those of digit × 10^power within a range.
func multiples(low, high, digit float64, power int) []Tick {
	const slack = 1e-9
	step := digit * math.Pow10(power)
	var ticks []Tick
	for n := math.Ceil(low/step - slack); n <= high/step+slack; n++ {
		value := n*step + 0 // −0 + 0 is 0
		text := strconv.FormatFloat(value, 'f', max(0, -power), 64)
		if size := max(-low, high); size >= 1e6 || size < 1e-3 {
			text = scientific(value)
		}
		ticks = append(ticks, Tick{Value: value, Label: Minus(text)})
	}
	return ticks
}

// decades lists 1 to 9 times each power of ten within a range, with labels on the given digits.
func decades(low, high float64, digits ...float64) []Tick {
	var ticks []Tick
	for power := int(math.Floor(math.Log10(low))); math.Pow10(power) <= high; power++ {
		for digit := 1.0; digit < 10; digit++ {
			tick := Tick{Value: digit * math.Pow10(power)}
			if slices.Contains(digits, digit) {
				tick.Label = strconv.FormatFloat(tick.Value, 'f', max(0, -power), 64)
				if low <= 1e-4 || high >= 1e5 {
					tick.Label = scientific(tick.Value)
				}
			}
			if low <= tick.Value && tick.Value <= high && (digit == 1 || high/low < 1e7) {
				ticks = append(ticks, tick)
			}
		}
	}
	return ticks
}

// scientific writes 2.5×10⁻⁴.
func scientific(value float64) string {
	if value == 0 {
		return "0"
	}
	mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(value, 'e', 11, 64), "e")
	power, _ := strconv.Atoi(exponent)
	text := "10" + strings.Map(func(r rune) rune { return []rune("⁻  ⁰¹²³⁴⁵⁶⁷⁸⁹")[r-'-'] }, strconv.Itoa(power))
	if mantissa = strings.TrimSuffix(strings.TrimRight(mantissa, "0"), "."); mantissa != "1" {
		return mantissa + "×" + text
	}
	return text
}

// Minus gives formatted numbers the typographer's minus sign for the hyphen.
func Minus(numbers string) string { return strings.ReplaceAll(numbers, "-", "−") }
