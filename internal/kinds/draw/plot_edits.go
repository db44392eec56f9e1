package draw

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/laseflow/laseflow/pkg/figure"
)

// EditParams are what a referee asks for, and are the same in every figure.
type EditParams struct {
	// Of the first panel, or by panel: `{b: Corrected}`. `""` removes titles.
	Title PerPanel[string]
	// Of the first x axis and all with its quantity; or by panel, as for title; or a list, one a panel.
	XLabel PerPanel[string]
	YLabel PerPanel[string]     // The label of the y axis, given as x_label is.
	XRange PerPanel[[2]float64] // The ends of the x axis, `[from, to]`, given as x_label is. It crops a map.
	YRange PerPanel[[2]float64] // The ends of the y axis, given as x_range is.
	XScale PerPanel[string]     // Whether the x axis is `linear` or `log`, given as x_label is.
	YScale PerPanel[string]     // Whether the y axis is `linear` or `log`.
	// New words for whole titles, labels and names: `{Class 0: Zeros}`. `""` removes them.
	Rename renaming
	// The first panel's letter as it is printed, such as `(a)` or `C`, or `none`.
	Letters   string
	ColourMap string  `default:"auto" oneof:"auto grey viridis inferno purple-orange"` // Of every map.
	ColourMax float64 `min:"0" max:"1e99"`                                             // The end of the colour bars; 0 for their own.
}

// PerPanel holds values by a panel's name or letter, or under [figure.All].
type PerPanel[T any] map[string]T

// UnmarshalYAML also takes a lone value, or a list with one for each panel.
func (p *PerPanel[T]) UnmarshalYAML(decode func(any) error) error {
	var lone T
	var list []T
	switch *p = (PerPanel[T]{}); {
	case decode(&lone) == nil:
		(*p)[figure.All] = lone
	case decode(&list) == nil:
		for i, value := range list {
			(*p)[figure.Letter(i)] = value
		}
	case decode((*map[string]T)(p)) != nil:
		if _, ok := any(lone).(string); ok {
			return errors.New("give a text, a list of texts, or texts by panel, such as {a: first, b: second}")
		}
		return errors.New("give [from, to], a list of those, or ranges by panel, such as {b: [0, 1]}")
	}
	return nil
}

type renaming map[string]string

func (r *renaming) UnmarshalYAML(decode func(any) error) error {
	if decode((*map[string]string)(r)) != nil {
		return errors.New("give each old text with its new one, such as {Class 0: Zeros}")
	}
	return nil
}

func (p EditParams) checkScales() error {
	for _, scale := range slices.Concat(slices.Sorted(maps.Values(p.XScale)), slices.Sorted(maps.Values(p.YScale))) {
		if scale != "linear" && scale != "log" {
			return fmt.Errorf("x_scale and y_scale are linear or log, not %q", scale)
		}
	}
	return nil
}

func (p EditParams) edits() figure.Edits {
	isLog := func(scales PerPanel[string]) map[string]bool {
		log := map[string]bool{}
		for panel, scale := range scales {
			log[panel] = scale == "log"
		}
		return log
	}
	e := figure.Edits{
		Title: p.Title, Rename: p.Rename, Letters: p.Letters, ColourMax: p.ColourMax,
		X: figure.AxisEdits{Label: p.XLabel, Range: p.XRange, Log: isLog(p.XScale)},
		Y: figure.AxisEdits{Label: p.YLabel, Range: p.YRange, Log: isLog(p.YScale)},
	}
	if p.ColourMap != "auto" {
		e.ColourMap = p.ColourMap
	}
	return e
}
