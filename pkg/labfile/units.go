package labfile

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/lazy"
)

// An axis whose unit is not stated must come out as light between these wavelengths, in nm.
// They are less than a factor of 1000 apart, so no axis is light in two units of one quantity.
const (
	shortestLight = 100
	longestLight  = 30000
)

// A quantity is what an axis measures.
type quantity int

const (
	unknownQuantity quantity = iota
	wavelength
	frequency
	photonEnergy
	wavenumber
	ramanShift // or any other distance from a line whose place the axis does not tell
	pixelNumber
)

// A unit turns a value v into nm: factor × v for a wavelength, and else factor / v.
type unit struct {
	name     string // as the parameter axis_unit spells it
	quantity quantity
	factor   float64
	words    string // that stand for it in a title
}

const (
	lightSpeed     = 299792458e9        // c in nm/s
	electronVoltNM = 1239.8419843320026 // hc/e in nm eV
)

var units = []unit{
	{"nm", wavelength, 1, "nm nanometer nanometers nanometre nanometres"},
	{"um", wavelength, 1e3, "um µm μm mum micron microns micrometer micrometers micrometre micrometres"},
	{"mm", wavelength, 1e6, "mm"},
	{"m", wavelength, 1e9, "m meter meters metre metres"},
	{"angstrom", wavelength, 0.1, "å aa ang angstrom angstroms angstroem ångström ångstrom angström"},
	{"pm", wavelength, 1e-3, "pm"},
	{"thz", frequency, lightSpeed / 1e12, "thz terahertz"},
	{"ghz", frequency, lightSpeed / 1e9, "ghz"},
	{"mhz", frequency, lightSpeed / 1e6, "mhz"},
	{"hz", frequency, lightSpeed, "hz hertz"},
	{"ev", photonEnergy, electronVoltNM, "ev electronvolt electronvolts"},
	{"mev", photonEnergy, electronVoltNM * 1e3, "mev"},
	{"cm-1", wavenumber, 1e7, "invcm kayser"},
}

// usualUnits are those that an axis may have where it names only its quantity, or nothing.
var usualUnits = map[quantity][]string{
	unknownQuantity: {"nm", "m"},
	wavelength:      {"nm", "um", "m"},
	frequency:       {"thz", "ghz", "hz"},
	photonEnergy:    {"ev"},
	wavenumber:      {"cm-1"},
}

var quantityWords = map[string]quantity{
	"wavelength": wavelength, "wavelengths": wavelength, "wavelen": wavelength, "wl": wavelength, "lambda": wavelength, "lam": wavelength, "λ": wavelength,
	"frequency": frequency, "frequencies": frequency, "freq": frequency, "freqs": frequency, "ν": frequency,
	"energy": photonEnergy, "energies": photonEnergy,
	"wavenumber": wavenumber, "wavenumbers": wavenumber,
	"wellenlänge": wavelength, "wellenlaenge": wavelength, "frequenz": frequency, "fréquence": frequency, "energie": photonEnergy, "énergie": photonEnergy,
	"wellenzahl": wavenumber, "wellenzahlen": wavenumber, "wavenum": wavenumber, "wn": wavenumber,
	"raman": ramanShift, "ramanshift": ramanShift, "shift": ramanShift, "shifts": ramanShift, "rel": ramanShift, "relative": ramanShift, "detuning": ramanShift,
	"pixel": pixelNumber, "pixels": pixelNumber, "px": pixelNumber,
}

func unitNamed(name string) (unit, bool) {
	i := slices.IndexFunc(units, func(u unit) bool { return u.name == name })
	if i < 0 {
		return unit{}, false
	}
	return units[i], true
}

// unitWords gives the name of the unit for which a word stands.
var unitWords = func() map[string]string {
	names := map[string]string{}
	for _, u := range units {
		for word := range strings.FieldsSeq(u.words) {
			names[word] = u.name
		}
	}
	return names
}()

func (u unit) nanometres(values []float64) []float64 {
	if u.name == "nm" {
		return values
	}
	converted := make([]float64, len(values))
	for i, v := range values {
		if u.quantity == wavelength {
			converted[i] = u.factor * v
		} else {
			converted[i] = u.factor / v
		}
	}
	return converted
}

// An axisLabel is what a file says of an axis. Either field may be unknown.
type axisLabel struct {
	quantity quantity
	unit     string // the name of one of units, or else as the file spells it
}

var (
	perCentimetre = lazy.Regexp(`cm[\s^$({*]*[-−–⁻]\s*[1¹]|(\b1|per|inv)\s*/?\s*cm\b`)
	endsInA       = lazy.Regexp(`([_/]| in )A(\)|$)`)
	angularRate   = lazy.Regexp(`rad\s*/\s*[pf]s\b`)
	otherInverse  = lazy.Regexp(`(\b1|rad)\s*/\s*[nuµμm]?[ms]\b|(\b[nu]?m|[µμ]m)[\s^$({*]*[-−⁻]\s*[1¹]([^\d]|$)`)
)

// wordsOf gives the words of "StartWavelength_nm" in lower case. A capital starts a word
// only after three small letters, so that "meV" and "dBm" stay whole.
func wordsOf(text string) []string {
	var words []string
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) }) {
		start, small := 0, 0
		for i, r := range word {
			if unicode.IsUpper(r) && small >= 3 {
				words = append(words, strings.ToLower(word[start:i]))
				start = i
			}
			if unicode.IsLower(r) {
				small++
			} else {
				small = 0
			}
		}
		words = append(words, strings.ToLower(word[start:]))
	}
	return words
}

// labelOf reads a title or a name, such as "Wavenumber (cm-1)" or "freq_THz".
func labelOf(title string) axisLabel {
	var label axisLabel
	for _, word := range wordsOf(title) {
		// A shift is none the less one for being in wavenumbers.
		if q := quantityWords[word]; label.quantity == unknownQuantity || q == ramanShift {
			label.quantity = q
		}
		label.unit = cmp.Or(label.unit, unitWords[word])
	}
	lower := strings.ReplaceAll(strings.ToLower(title), "_", " ")
	switch {
	case strings.Contains(lower, "cm") && perCentimetre().MatchString(lower):
		label.unit = "cm-1"
	case strings.Contains(lower, "rad") && angularRate().MatchString(lower):
		label.unit = angularRate().FindString(lower)
	case label != axisLabel{} && strings.ContainsAny(lower, "1¹/") && otherInverse().MatchString(lower):
		label.unit = strings.Trim(otherInverse().FindString(lower), " )]")
	case label == axisLabel{quantity: wavelength} && (strings.Contains(lower, "(a)") || strings.Contains(lower, "[a]")):
		label.unit = "angstrom"
	case label == axisLabel{quantity: wavelength} && endsInA().MatchString(title):
		label.unit = "A"
	}
	return label
}

// or fills in what l leaves open from another statement about the same axis.
func (l axisLabel) or(other axisLabel) axisLabel {
	if l.quantity == unknownQuantity || other.quantity == ramanShift {
		l.quantity = cmp.Or(other.quantity, l.quantity)
	}
	l.unit = cmp.Or(l.unit, other.unit)
	return l
}

// isDefinite reports whether the label leaves nothing to be told from the values.
func (l axisLabel) isDefinite() bool { return l.unit != "" || l.quantity == ramanShift }

// isOnlySpectral reports whether the unit is one that no stage, pump or clock is set in.
func (l axisLabel) isOnlySpectral() bool {
	return l.unit == "thz" || l.unit == "ev" || l.unit == "cm-1"
}

// namesAxis reports whether a title can only be that of a spectrum's axis.
func namesAxis(title string) bool {
	return roleOf(title) == axisRole || labelOf(title).isOnlySpectral()
}

// givesLight reports whether values under this label are those of a spectrum of light.
func (l axisLabel) givesLight(values []float64) bool {
	converted, err := l.nanometres(values, "")
	return err == nil && isLight(converted)
}

func isLight(nm []float64) bool {
	const widestRatio = 20 // of one spectrometer's range; Raman shifts from 100 to 4500 span more
	low, high := floats.Min(nm), floats.Max(nm)
	return low >= shortestLight && high <= longestLight && high <= widestRatio*low
}

// nanometres converts an axis. Chosen is the user's unit, which overrules the label unless it is empty or auto.
func (l axisLabel) nanometres(values []float64, chosen string) ([]float64, error) {
	const largestShift = 4000  // cm⁻¹; the stretch of O-H lies just below
	const longestLaser = 3e6   // nm, which is 100 GHz
	const shortestInAir = 2000 // Å
	const highestTelecom = 240 // THz, at the edge of the O band
	const calibrate = "name a file with the wavelengths in `axis`"
	low, high := floats.Min(values), floats.Max(values)
	refuse := func(reason, remedy string) ([]float64, error) {
		return nil, fmt.Errorf("the axis runs from %g to %g, %s; %s", low, high, reason, remedy)
	}
	u, isChosen := unitNamed(chosen)
	if !isChosen {
		u, _ = unitNamed(l.unit)
	}
	switch {
	case isChosen && u.name == "nm":
		return values, nil
	case !isChosen && l.quantity == ramanShift:
		return refuse("and is a Raman shift or another relative scale, which tells no wavelength", "export it in nm, or "+calibrate)
	case !isChosen && (l.quantity == pixelNumber && l.unit == "" || counts(values)):
		return refuse("and only counts pixels", calibrate)
	case low <= 0 || math.IsNaN(low):
		return refuse("so it is a Raman shift, an offset or a count, and no wavelength", calibrate)
	case isChosen:
		return u.nanometres(values), nil
	case cmp.Or(u.quantity, l.quantity) == wavenumber && low < largestShift:
		return refuse("in wavenumbers that may be a Raman shift", "if they are absolute, set `axis_unit` to cm-1, and else "+calibrate)
	case u.quantity == frequency && u.factor/low > longestLaser:
		return refuse("in frequencies so low that they are a detuning or a beat note", calibrate)
	case l.unit == "A" && low >= shortestInAir: // below that, A more likely names a channel
		return l.nanometres(values, "angstrom")
	case l == axisLabel{} && low >= shortestLight && high <= highestTelecom:
		return refuse("which may be THz or nm, and the file does not say", "set `axis_unit` to thz or nm, or "+calibrate)
	case u.name != "":
		return u.nanometres(values), nil
	case l.unit != "":
		return refuse(fmt.Sprintf("under %q, which cannot be converted", l.unit), "set `axis_unit`, or "+calibrate)
	}
	for _, name := range usualUnits[l.quantity] {
		usual, _ := unitNamed(name)
		if isLight(usual.nanometres([]float64{low, high})) {
			return usual.nanometres(values), nil
		}
	}
	return refuse("and the file does not state its unit", "set `axis_unit`, such as um, thz, ev or nm, or "+calibrate)
}

// toUTF8 reads text that is not UTF-8 as Windows wrote it, for the sake of µ and Å.
func toUTF8(text []byte) string {
	if utf8.Valid(text) {
		return string(text)
	}
	decoded, _ := charmap.Windows1252.NewDecoder().Bytes(text) // every byte has a character
	return string(decoded)
}
