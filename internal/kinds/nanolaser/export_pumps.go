package nanolaser

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/internal/spreadsheet"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/steps"
)

type exportPumpsInputs struct{ Classification steps.Classification }

type exportPumpsParams struct {
	Superpixel int `default:"16" min:"1" max:"1024" unit:"pixels"` // the side of the square of pixels that pumps one cavity
}

func exportPumps(ctx task.Context, in exportPumpsInputs, p exportPumpsParams) (steps.Exported, error) {
	const maxImages, maxSide, maxPixels = 100_000, 8192, 1 << 32
	c := in.Classification
	contests, rows, cols := c.Pumps.Shape[1], c.Pumps.Shape[2], c.Pumps.Shape[3]
	n := c.Images * contests
	if n > maxImages {
		return steps.Exported{}, fmt.Errorf("there are %d pumps, and one step exports at most %d: classify fewer images, or take the dataset pumps with laseflow export", n, maxImages)
	}
	if width, height := cols*p.Superpixel, rows*p.Superpixel; max(width, height) > maxSide || n*width*height > maxPixels {
		return steps.Exported{}, fmt.Errorf("%d pictures of %d×%d pixels are past the limit of %d a side and %d in all: lower superpixel", n, width, height, maxSide, maxPixels)
	}
	files, index := make([]task.Output, n), [][]string{{"file", "image", "source", "contest", "pump_at_white"}}
	pump := func(k int) []float64 { return c.Pumps.Data[k*rows*cols:][:rows*cols] }
	digits := func(count int) int { return len(strconv.Itoa(count)) }
	for k := range files {
		i, contest, source := k/contests, k%contests, ""
		if len(c.Files) > 0 {
			source = c.Files[i]
		}
		files[k].Suffix = fmt.Sprintf("/%0*d-%0*d.png", max(4, digits(c.Images)), i+1, digits(contests), contest+1)
		index = append(index, []string{files[k].Suffix[1:], strconv.Itoa(i + 1), source, c.Contests[contest], fmt.Sprint(slices.Max(pump(k)))})
	}
	encoder := png.Encoder{BufferPool: &pngBuffers{}}
	err := parallel.For(ctx, n, func(k int) error {
		var file bytes.Buffer
		err := encoder.Encode(&file, pumpPicture(pump(k), cols, p.Superpixel))
		files[k].Data = file.Bytes()
		return err
	})
	if err != nil {
		return steps.Exported{}, err
	}
	table, err := spreadsheet.CSV(index)
	return steps.Exported{Images: n, Outputs: append(files, task.Output{Suffix: ".csv", Data: table})}, err
}

// pngBuffers lets small pictures share compressors, which cost more to make than to use.
type pngBuffers struct{ pool sync.Pool }

func (b *pngBuffers) Put(buffer *png.EncoderBuffer) { b.pool.Put(buffer) }

func (b *pngBuffers) Get() *png.EncoderBuffer {
	buffer, _ := b.pool.Get().(*png.EncoderBuffer)
	return buffer
}

// pumpPicture is in 256 greys, in proportion to the pump, with the brightest cavity white.
func pumpPicture(pump []float64, cols, superpixel int) *image.Gray {
	picture := image.NewGray(image.Rect(0, 0, cols*superpixel, len(pump)/cols*superpixel))
	if peak := slices.Max(pump); peak > 0 {
		for i := range picture.Pix {
			row, col := i/picture.Stride/superpixel, i%picture.Stride/superpixel
			picture.Pix[i] = uint8(math.Round(math.MaxUint8 * pump[row*cols+col] / peak))
		}
	}
	return picture
}
