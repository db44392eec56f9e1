package lab

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"strconv"
	"strings"
	"sync/atomic"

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
	// The type of the images, which have one bit a mirror.
	Format string `default:"bmp" oneof:"bmp png"`
	// The DMD's mirrors from left to right.
	Width int `default:"912" min:"1" max:"8192"`
	// Its mirrors from top to bottom.
	Height int `default:"1140" min:"1" max:"4096"`
	mirrorLayout
}

func (p exportParams) Check() error { return p.check() }

func exportPatterns(ctx task.Context, in exportInputs, p exportParams) (steps.Exported, error) {
	const maxImages, maxBitmapBytes = 100_000, 1 << 30
	design := in.Design.ToShow()
	n := design.Patterns.Len()
	if n > maxImages {
		return steps.Exported{}, fmt.Errorf("there are %d patterns, and one step exports at most %d", n, maxImages)
	}
	if size := n * p.Width * p.Height / 8; p.Format == "bmp" && size > maxBitmapBytes {
		return steps.Exported{}, fmt.Errorf("%d bitmaps take %d MB, past the limit of %d; set `format` to png", n, size>>20, maxBitmapBytes>>20)
	}
	patterns, err := pattern.Binaries(inputs.Pumps(design.Patterns))
	if err != nil {
		return steps.Exported{}, err
	}
	files := make([]task.Output, n)
	var done atomic.Int64
	err = parallel.For(ctx, n, func(i int) error {
		picture, err := p.mirrors().Draw(image.Pt(p.Width, p.Height), patterns[i], design.Patterns.Shape[2])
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

func encodeMirrors(picture *image.Paletted, format string) ([]byte, error) {
	if format == "bmp" {
		return labfile.EncodeBMP(picture), nil
	}
	var file bytes.Buffer
	err := png.Encode(&file, picture)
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
