package host

import (
	"cmp"
	_ "embed"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"html/template"
	"path"
	"slices"
	"strings"

	"github.com/janpfeifer/gonb/gonbui"

	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/kernel/cell"
	"github.com/laseflow/laseflow/internal/project/report"
	"github.com/laseflow/laseflow/internal/sketch"
	"github.com/laseflow/laseflow/internal/statistic"
	"github.com/laseflow/laseflow/pkg/figure"
)

//go:embed browse.js
var browseScript string

func (r *results) browse(step string, numbers []int) {
	a, page := r.browser(step, numbers)
	send(cell.Display{HTML: page, Text: fmt.Sprintf("[%s: %d to step through, from %s]\n", step, len(a.Titles), a.Titles[0])})
}

func (r *results) browser(step string, numbers []int) (a album, page string) {
	file := r.open(step)
	defer file.Close()
	a, err := albumOf(file.Entries, numbers)
	checkStep(step, err)
	if r.one(step).Result.Simulated {
		a.Note = "Simulated data"
	}
	still, err := a.firstPage().Preview(figure.Style{Width: figure.DoubleColumn, DPI: 110})
	checkStep(step, err)
	return a, render("browse", struct {
		ID     string
		Still  report.Picture
		Album  album
		Script template.JS
	}{"laseflow-" + gonbui.UniqueId(), report.Picture{Type: report.PNG, Data: still}, a, template.JS(browseScript)})
}

// An album is what browse.js shows. Each page has a title, and a picture or a spectrum or both.
type album struct {
	Titles     []string
	Note       string
	Rows, Cols int
	Subject    string // of the pictures
	Pictures   packed // [pages, rows, cols]
	Axis       []float64
	Spectra    packed // [pages, points]
	Stems      bool   // the spectra are the powers of modes
	Label      string // of the spectra
}

// packed goes into the page as little-endian floats in base64.
type packed []float64

func (p packed) MarshalJSON() ([]byte, error) {
	narrow := make([]float32, len(p))
	for i, value := range p {
		narrow[i] = float32(value)
	}
	data, err := binary.Append(nil, binary.LittleEndian, narrow)
	return fmt.Appendf(nil, "%q", base64.StdEncoding.EncodeToString(data)), err
}

func albumOf(entries []hdf5.Entry, numbers []int) (album, error) {
	const usualPages, mostValues = 100, 2_000_000
	find := func(dimensions int, names ...string) hdf5.Entry {
		for _, e := range entries {
			if slices.Contains(names, e.Name) && len(e.Shape) == dimensions && e.Type != hdf5.String && e.Len() > 0 {
				return e
			}
		}
		return hdf5.Entry{}
	}
	pictures := find(3, "patterns", "profiles", "images", "training/images")
	pictured := path.Base(pictures.Name)
	spectra, axis := find(2, "spectra", "fired/spectra"), find(1, "axis", "origin/axis", "fired/axis")
	a := album{Label: "Intensity"}
	if spectra.Name == "" {
		spectra, axis = find(2, "intensities"), find(1, "wavelengths")
		a.Stems, a.Label = true, "Power"
	}
	if spectra.Name != "" && (axis.Name == "" || axis.Len() != spectra.Shape[1]) {
		spectra = hdf5.Entry{}
	}
	lead := cmp.Or(spectra.Name, pictures.Name)
	if pictured == "images" { // their spectra are those of a chip that was shown them
		lead = pictures.Name
	}
	if lead == "" {
		return a, errors.New("it has no spectra, patterns, profiles or images to step through; Show lists what it has")
	}
	count, perPage := 0, 0
	for _, e := range []hdf5.Entry{pictures, spectra} {
		if e.Name != "" {
			count = e.Shape[0]
			perPage += e.Len() / count
		}
	}
	most := max(mostValues/perPage, 1)
	if len(numbers) > most {
		return a, fmt.Errorf("a page holds %d of these, and %d are asked for", most, len(numbers))
	}
	if len(numbers) == 0 {
		for _, place := range statistic.SpreadOut(count, min(usualPages, most)) {
			numbers = append(numbers, place+1)
		}
	}
	for _, number := range numbers {
		if number < 1 || number > count {
			return a, fmt.Errorf("there is no number %d: they go from 1 to %d", number, count)
		}
		a.Titles = append(a.Titles, pageTitle(entries, lead, number, count))
		a.Pictures = append(a.Pictures, rowOf(pictures, number)...)
		a.Spectra = append(a.Spectra, rowOf(spectra, number)...)
	}
	if pictures.Name != "" {
		a.Rows, a.Cols = pictures.Shape[1], pictures.Shape[2]
		a.Subject = map[string]string{"patterns": "pump", "profiles": "gain profile", "images": "pixel values"}[pictured]
	}
	if spectra.Name != "" {
		a.Axis = valuesOf(axis, 0, axis.Len())
		a.Label = sketch.Array{Name: a.Label, Unit: spectra.Unit}.Label()
	}
	return a, nil
}

// rowOf reads the entry of that number along a dataset's first axis. A dataset that is not there has none.
func rowOf(d hdf5.Entry, number int) []float64 {
	if d.Name == "" {
		return nil
	}
	size := d.Len() / d.Shape[0]
	return valuesOf(d, (number-1)*size, size)
}

// pageTitle numbers a page, and adds a mode's wavelength, a design's targets or a shot's conditions.
func pageTitle(entries []hdf5.Entry, lead string, number, count int) string {
	noun := map[string]string{"profiles": "Mode", "images": "Image", "training/images": "Training image", "patterns": "Pattern"}[lead]
	var details []string
	var wavelengths []float64
	if i := slices.IndexFunc(entries, func(e hdf5.Entry) bool { return e.Name == "wavelengths" && e.Type != hdf5.String }); i >= 0 {
		wavelengths = valuesOf(entries[i], 0, entries[i].Len())
	}
	if lead == "profiles" && len(wavelengths) == count {
		details = append(details, fmt.Sprintf("%.3f nm", wavelengths[number-1]))
	}
	for _, e := range entries {
		if e.Type == hdf5.String || len(e.Shape) == 0 || e.Shape[0] != count {
			continue
		}
		if name, isCondition := strings.CutPrefix(e.Name, "conditions/"); isCondition {
			details = append(details, fmt.Sprintf("%s %.4g", name, rowOf(e, number)[0]))
		}
		if e.Name == "targets" && e.Len() == count*len(wavelengths) {
			noun = "Design"
			for mode, wanted := range rowOf(e, number) {
				if wanted != 0 {
					details = append(details, fmt.Sprintf("for %.3f nm", wavelengths[mode]))
				}
			}
		}
	}
	return strings.Join(slices.Insert(details, 0, fmt.Sprintf("%s %d of %d", cmp.Or(noun, "Shot"), number, count)), ", ")
}

// firstPage stands in where scripts do not run, as in a notebook that is not trusted.
func (a album) firstPage() figure.Figure {
	var panels []figure.Panel
	if a.Rows > 0 {
		first := sketch.Array{Shape: []int{1, a.Rows, a.Cols}, Values: a.Pictures[:a.Rows*a.Cols]}
		panels, _ = sketch.Images(sketch.Array{}, first) // its shape is right
		panels[0].Title = ""
	}
	if points := len(a.Axis); points > 0 {
		x := sketch.Array{Name: "Wavelength", Unit: "nm", Values: a.Axis}
		panel, _ := sketch.Lines(x, []sketch.Array{{Name: a.Label, Shape: []int{points}, Values: a.Spectra[:points]}}, a.Stems) // likewise
		panel.Aspect = 2
		panels = append(panels, panel)
	}
	panels[len(panels)-1].Title = a.Titles[0]
	return figure.Figure{Note: a.Note, Blocks: []figure.Block{{Columns: 2, Panels: panels}}}
}
