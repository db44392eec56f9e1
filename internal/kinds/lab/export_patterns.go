package lab

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	"image/png"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"golang.org/x/image/bmp"

	"github.com/laseflow/laseflow/internal/kinds/inputs"
	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/internal/spreadsheet"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/labfile"
	"github.com/laseflow/laseflow/pkg/pattern"
	"github.com/laseflow/laseflow/pkg/steps"
)

type exportInputs struct{ Design steps.Showable }

type exportParams struct {
	// The type of the images, which have one bit a mirror for binary patterns.
	Format string `default:"bmp" oneof:"bmp png"`
	// How grey patterns are drawn: as images of 8 bits, or dithered, with that share of each superpixel's mirrors on.
	Grey string `default:"levels" oneof:"levels dither"`
	// The model of the DMD. At auto it is told by `width` and `height`, and without those it is the DLP4500.
	DMD string `default:"auto" oneof:"auto dlp3000 dlp4500 dlp6500 dlp650lnir dlp7000 dlp9000 dlp9500" name:"dmd"`
	// The DMD's mirrors from left to right; 0 for the model's.
	Width int `min:"0" max:"8192"`
	// Its mirrors from top to bottom.
	Height int `min:"0" max:"4096"`
	mirrorLayout
}

func (p exportParams) Check() error {
	if model, named := labfile.DMDs[p.DMD]; named && p.frame() != model.Mirrors {
		return fmt.Errorf("the %s has %d×%d mirrors; leave out `width` and `height`, or `dmd`", p.DMD, model.Mirrors.X, model.Mirrors.Y)
	}
	return p.check()
}

// frame is the size of an image.
func (p exportParams) frame() image.Point {
	model := cmp.Or(labfile.DMDs[p.DMD], labfile.DMDs["dlp4500"])
	return image.Pt(cmp.Or(p.Width, model.Mirrors.X), cmp.Or(p.Height, model.Mirrors.Y))
}

// warnOfDiamonds speaks where a workflow may have been written as if diamond mirrors stood on a square grid.
func (p exportParams) warnOfDiamonds(ctx task.Context) {
	_, named := labfile.DMDs[p.DMD]
	switch {
	case !labfile.IsDiamond(p.frame()):
	case len(p.Superpixel) == 1:
		side := p.Superpixel[0]
		ctx.Warn("on this DMD's diamond mirrors, a superpixel of %d by %d is twice as wide as it is tall; write `superpixel: [%d, %d]` to keep that, or give twice as many mirrors down for a square", side, side, side, side)
	case len(p.Superpixel) == 0 && !named:
		ctx.Warn("these images suit diamond mirrors, with twice as many down a superpixel as across; name the `dmd` to confirm that. " +
			"If you measured with images from release 0.1.0, which had as many, set their `superpixel` instead: [30, 30] for 26 rows of 30 on the DLP4500")
	}
}

func exportPatterns(ctx task.Context, in exportInputs, p exportParams) (steps.Exported, error) {
	const maxImages, maxBitmapBytes = 100_000, 1 << 30
	design := in.Design.ToShow()
	n, frame := design.Count(), p.frame()
	p.warnOfDiamonds(ctx)
	if n > maxImages {
		return steps.Exported{}, fmt.Errorf("there are %d patterns, and one step exports at most %d", n, maxImages)
	}
	pumps := inputs.Pumps(design.Pumps)
	bits := 1
	if p.Grey == "levels" && slices.ContainsFunc(pumps, pattern.Pump.IsGrey) {
		bits = 8
	}
	if size := n * frame.X * frame.Y * bits / 8; p.Format == "bmp" && size > maxBitmapBytes {
		return steps.Exported{}, fmt.Errorf("%d bitmaps take %d MB, past the limit of %d; set `format` to png", n, size>>20, maxBitmapBytes>>20)
	}
	files := make([]task.Output, n)
	var done atomic.Int64
	err := parallel.For(ctx, n, func(i int) error {
		picture, err := p.draw(pumps[i], design.Shape()[2], bits)
		if err != nil {
			return err
		}
		files[i].Suffix = fmt.Sprintf("/%0*d.%s", max(4, len(strconv.Itoa(n))), i+1, p.Format)
		files[i].Data, err = encodeMirrors(picture, p.Format)
		ctx.Progress(int(done.Add(1)), n)
		return err
	})
	if err != nil {
		return steps.Exported{}, err
	}
	table, err := spreadsheet.CSV(targetIndex(design, files))
	return steps.Exported{Images: n, Outputs: append(files, task.Output{Suffix: ".csv", Data: table})}, err
}

// draw gives the image of a pump, with so many bits a mirror.
func (p exportParams) draw(pump pattern.Pump, cols, bits int) (image.Image, error) {
	if bits > 1 {
		return p.mirrors().DrawGrey(p.frame(), pump.Levels(), cols)
	}
	if pixels, err := pump.Binary(); err == nil {
		return p.mirrors().Draw(p.frame(), pixels, cols)
	}
	return p.mirrors().DrawDithered(p.frame(), pump.Levels(), cols)
}

func encodeMirrors(picture image.Image, format string) ([]byte, error) {
	encode := png.Encode
	if format == "bmp" {
		if oneBit, ok := picture.(*image.Paletted); ok {
			return labfile.EncodeBMP(oneBit), nil
		}
		encode = bmp.Encode
	}
	var file bytes.Buffer
	err := encode(&file, picture)
	return file.Bytes(), err
}

// targetIndex lists each image with the wavelengths that it should make lase.
func targetIndex(design steps.Design, images []task.Output) [][]string {
	index := [][]string{{"file", "target_wavelengths_nm"}}
	for i, file := range images {
		index = append(index, []string{file.Suffix[1:], strings.Join(design.TargetWavelengths(i), " ")})
	}
	return index
}
