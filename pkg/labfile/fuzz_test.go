package labfile

import (
	"bytes"
	"image"
	"io"
	"testing"
)

// fuzz checks that no content makes a reader panic, or yield other sizes than it stated.
func fuzz(f *testing.F, name string, seeds ...[]byte) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		var opened file
		if opened.read(t.Context(), name, io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))), Format{}) != nil {
			return
		}
		summaries, _ := opened.inspect(t.Context(), "")
		for _, s := range summaries {
			if s.Frames < 1 || s.Rows < 1 || s.Points < 1 {
				t.Errorf("an empty part: %+v", s)
			}
		}
		for _, p := range opened.parts {
			if p.checkSize() != nil || product(p.stored...) > 1<<20 {
				return
			}
			values := []float64{0}
			ones := func(run []float64) (int, string) { fill(run, func(int) float64 { return 1 }); return 0, "" }
			if gather(t.Context(), p, values, make([][]int, len(p.stored)), ones) == nil && int(values[0]) != product(p.shape()...) {
				t.Errorf("%q of size %v yields %g values", p.name, p.shape(), values[0])
			}
			var s Spectra
			if p, err := p.oriented(t.Context(), nil, hints{}); err == nil && s.agree(p) == nil {
				share := p.spectraShare(t.Context(), false)
				_ = share.read(make([]float32, share.frames*share.width))
			}
		}
		_, _ = opened.images(t.Context(), Source{}, Labelling{})
	})
}

func FuzzSPE(f *testing.F) { fuzz(f, "a.spe", spe2File(), spe3File()) }

func FuzzSIF(f *testing.F) { fuzz(f, "a.sif", sifFile{}.bytes()) }

func FuzzNumPy(f *testing.F) {
	fuzz(f, "a", fixture(f, "with_axis.npy"), fixture(f, "patterns_bool.npy"), fixture(f, "run.npz"))
}

func FuzzMATLAB(f *testing.F) {
	fuzz(f, "a", fixture(f, "run_v5.mat"), fixture(f, "struct_v7.mat"), fixture(f, "cells.mat"), fixture(f, "structs.mat"))
}

func FuzzPicture(f *testing.F) {
	picture, _ := Mirrors{}.Draw(image.Pt(13, 9), cleanPatterns().Row(0), 4)
	fuzz(f, "a", fixture(f, "patterns_stack.tif"), fixture(f, "imagej.tif"), fixture(f, "float_lzw.tif"), fixture(f, "tiles.tif"), pngFile(picture), EncodeBMP(picture))
}

func FuzzTable(f *testing.F) {
	fuzz(f, "a", []byte(byColumn(",")),
		[]byte("Wave;Sample;Dark\n[nm];[counts];[counts]\n\n1,5;2;3\r\n2,5;\"1.004\";5\rEnd"),
		[]byte("\t700\t701\t702\n0\t1\t5\t3\n4.5\t4\t2\t6\n"),
		[]byte("ROI,Frame,Wavelength,Intensity\n1,1,700,1\n1,1,701,5\n1,1,702,2\n1,2,700,3\n1,2,701,3\n1,2,702,3\n2,1,9,9\n"),
		[]byte("Wavelength,700,701,702\n0,1,5,3\nWavelength,700,701,702\n0,4,2,6\n"),
		[]byte(labVIEW("No", "Samples\t2\t2\n", "X_Value\ta\tb", "\t1\t2\n\t3\t4\n\t5\t6\n\t7\t9\n")),
		[]byte("START,700\nSTOP,702\nLENGTH (pts),3\nINDEX,A\n1,5\n2,4\n3,7\n"),
		[]byte("Frequency (THz),Intensity,Stamp\n400,1,N/A\n401,5,N/A\n402,3,N/A\n"),
		[]byte(",p0,p1,p2,p3,label\n0,0,9,3,16,cat\n1,7,0,0,2,dog\n"))
}
