package labfile

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestTablesAsPeopleSaveThemGiveTheCleanResult(t *testing.T) {
	axis, frames := cleanSpectra()
	clean := byColumn(",")
	replace := strings.ReplaceAll
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(byColumn("\t"))
	descending := strings.Split(clean, "\n")
	slices.Reverse(descending)
	rows := func(lead func(f int) string, separator string) string {
		return lines(5, func(f int) string { return lead(f) + join(frames[f], separator) })
	}
	long := func(row func(f, p int) string) string {
		return lines(60, func(i int) string { return row(i/12, i%12) })
	}
	thousands := regexp.MustCompile(`;(\d)(\d{3})`)

	for name, text := range map[string]string{
		"commas":                  clean,
		"aligned spaces":          "  " + replace(byColumn("   "), "\n", " \n  "),
		"bars":                    byColumn("|"),
		"comma and tab":           byColumn(",\t"),
		"decimal commas":          replace(byColumn(";"), ".", ","),
		"decimal commas, spaces":  replace(byColumn(" "), ".", ","),
		"quoted decimal commas":   `"` + strings.TrimSuffix(replace(replace(byColumn(`","`), ".", ","), "\n", "\"\n\""), `"`),
		"thousands commas":        thousands.ReplaceAllString(byColumn(";"), ";$1,$2"),
		"thousands points":        thousands.ReplaceAllString(replace(byColumn(";"), ".", ","), ";$1.$2"),
		"byte-order mark, CRLF":   "\ufeff" + replace(clean, "\n", "\r\n"),
		"CR":                      replace(clean, "\n", "\r"),
		"UTF-16":                  utf16,
		"Latin-1 header":          "Slit (\xb5m): 20\n" + clean,
		"empty rows":              replace(clean, "\n", "\n\n,,,\n"),
		"descending":              strings.Join(descending, "\n"),
		"lines around":            "Run 7\nExposure,0.1\n1024\n" + clean + "\nTemperature,-70\nEnd\n",
		"total":                   clean + "Total,1,2,3,4,5\n",
		"names and units":         "Wavelength,a,b,c,d,e\nnm,counts,counts,counts,counts,counts\n" + clean,
		"savetxt header":          "# wavelength a b c d e\n" + byColumn(" "),
		"pandas, numbered frames": ",0,1,2,3,4\n" + clean,
		"pandas, with its index":  ",wl,a,b,c,d,e\n" + lines(12, func(p int) string { return strconv.Itoa(p) + "," + strings.Split(clean, "\n")[p] }),
		"powers above":            "Wavelength,0.5,1.5,2.5,3.5,4.5\n" + clean,
		"notes on the right":      replace(clean, "\n", ",ok\n"),
		"numbered in reverse": "shot5,shot4,shot3,shot2,shot1,wavelength\n" + lines(12, func(p int) string {
			return join([]any{frames[4][p], frames[3][p], frames[2][p], frames[1][p], frames[0][p], axis[p]}, ",")
		}),
		"axis on top":             join(axis, ",") + "\n" + rows(func(int) string { return "" }, ","),
		"nm on top":               join(axis, " nm,") + " nm\n" + rows(func(int) string { return "" }, ","),
		"nm on top, and a corner": "shot;" + replace(join(axis, "nm;"), ".", ",") + "nm\n" + rows(func(f int) string { return fmt.Sprint(f, ";") }, ";"),
		"a setting in dB":         "Gain (dB),20\nAttenuation,10 dB\n" + clean,
		"zero in the corner":      "0," + join(axis, ",") + "\n" + rows(func(f int) string { return fmt.Sprint(f+1, ",") }, ","),
		"shot names":              "shot," + join(axis, ",") + "\n" + rows(func(f int) string { return fmt.Sprint("s", f, ",") }, ","),

		"Andor kinetic series": replace(clean, "\n", ",\r\n") + "\r\nExposure Time (secs):   0.1\r\nNumber in Kinetics Series: 5\r\n",
		"Andor stacked frames": long(func(f, p int) string { return fmt.Sprint(axis[p], "\t", frames[f][p], "\t") }),
		"Horiba series":        "#Acq. time (s)=\t1\n\t" + join(axis, "\t") + "\n" + rows(func(f int) string { return fmt.Sprint(3.1+5.7*float32(f), "\t") }, "\t"),
		"Horiba map":           "\t\t" + join(axis, "\t") + "\n" + rows(func(f int) string { return fmt.Sprint(f/2-1, "\t", f%2, "\t") }, "\t"),
		"OceanView time series": "Number of Pixels in Spectrum: 12\n>>>>>Begin Spectral Data<<<<<\n\t\t" + join(axis, "\t") + "\n" +
			rows(func(f int) string { return fmt.Sprintf("2026-03-01 11:17:0%d.611\t177236382%d611\t", f, f) }, "\t"),
		"LightField table": "ROI,Frame,Row,Column,Wavelength,Intensity\n" +
			long(func(f, p int) string { return fmt.Sprint("1,", f+1, ",0,", p, ",", axis[p], ",", frames[f][p]) }),
		"LightField table with no time stamps": "ROI,Frame,Wavelength,Row,Column,Intensity,Exposure started time stamp,Exposure ended time stamp\n" +
			long(func(f, p int) string {
				return fmt.Sprint("1,", f+1, ",", axis[p], ",0,", p, ",", frames[f][p], ",N/A,N/A")
			}),
		"LabVIEW segments": labVIEW("No", "", "", "") + lines(5, func(f int) string {
			return "Channels\t2\t\nSamples\t12\t12\nX0\t0\t0\nDelta_X\t1\t1\n***End_of_Header***\nX_Value\tWavelength\tIntensity\tComment\n" +
				lines(12, func(p int) string { return fmt.Sprint("\t", axis[p], "\t", frames[f][p]) })
		}),
		"LabVIEW with a clock": labVIEW("One", "Samples\t12\t12\n", "X_Value\tUntitled\ta\tb\tc\td\te\tComment",
			lines(12, func(p int) string { return fmt.Sprint(0.5*float64(p), "\t", strings.Split(byColumn("\t"), "\n")[p]) })),
		"LabVIEW waveforms": labVIEW("No", "Samples\t12\nX_Dimension\tTime\nX0\t6,2725E+2\nDelta_X\t0,250000\n", "X_Value\tUntitled\tComment",
			long(func(f, p int) string { return fmt.Sprint("\t", frames[f][p], ",000") })),
		"axes that differ a little": lines(12, func(p int) string {
			return replace(lines(5, func(f int) string { return fmt.Sprint(axis[p]+0.02*float64(f), ",", frames[f][p]) }), "\n", ",")
		}),
		"the axis in two units":           "Energy (eV),Wavelength (nm),a,b,c,d,e\n" + lines(12, func(p int) string { return fmt.Sprint(1239.84/axis[p], ",", strings.Split(clean, "\n")[p]) }),
		"doubled quotes":                  replace(clean, "\n", `,"a 2"" lens,5,"" in"`+"\n"),
		"padding after the end":           clean + "\x1a\x00\x00",
		"LightField table without labels": long(func(f, p int) string { return fmt.Sprint(f+1, ",", p, ",", axis[p], ",", frames[f][p]) }),
		"LightField table with two sensor rows": "Frame,Row,Wavelength,Intensity\n" + lines(120, func(i int) string {
			f, row, p := i/24, i/12%2, i%12
			return fmt.Sprint(f+1, ",", row, ",", axis[p], ",", []float32{frames[f][p] - 7, 7}[row])
		}),
		"LightField matrix": lines(5, func(f int) string {
			return fmt.Sprintf("Begin Frame %d\nBegin Region 1\nWavelength,%s,\n0,%s,\n1%s,\nEnd Region 1", f+1, join(axis, ","), join(frames[f], ","), strings.Repeat(",0", 12))
		}),
		"an axis for each frame": lines(12, func(p int) string {
			return strings.ReplaceAll(lines(5, func(f int) string { return fmt.Sprint(axis[p], ",", frames[f][p]) }), "\n", ",")
		}),
	} {
		t.Run(name, func(t *testing.T) { wantClean(t, source(write(t, t.TempDir(), "s.txt", text)), nil, 5) })
	}
}

func TestVendorsSingleSpectraGiveTheSignal(t *testing.T) {
	axis, frames := cleanSpectra()
	body := func(format string) string {
		return lines(12, func(p int) string { return fmt.Sprintf(format, axis[p], frames[0][p], 40+p%3) })
	}
	commas := func(text string) string { return strings.ReplaceAll(text, ".", ",") }
	for name, text := range map[string]string{
		"AvaSoft 8":          "\nIntegration time [ms]: 6.00\nWave   ;Sample   ;Dark     ;Reference;Scope\n[nm]   ;[counts] ;[counts] ;[counts]\n\n" + body(" %.2f; %.3f; %d; 0.000"),
		"AvaSoft 7":          "Average: 20 scans\nWave   ;Dark     ;Ref      ;Sample   ;Transmittance\n[nm]   ;[counts] ;[counts] ;[counts] ;[% transmittance] \n" + commas(body("%.2[1]f;%[3]d;6429.1;%.1[2]f;1.8921")),
		"SpectraSuite":       "Number of Pixels in Processed Spectrum: 12\n>>>>>Begin Processed Spectral Data<<<<<\n" + commas(body("%.3[1]f\t%.3[2]f")) + ">>>>>End Processed Spectral Data<<<<<\n",
		"Thorlabs":           "#Thorlabs FTS\n[SpectrumHeader]\n#Date;20260301\n#Length;12\n[Data]\n" + body("%.9[1]e;%.9[2]e") + "[EndOfFile]\n",
		"Jaz":                "Jaz Data File\n>>>>>Begin Processed Spectral Data<<<<<\nW\tD\tR\tS\tP\n" + body("%[1]g\t%[3]d\t90%[3]d\t%[2]g\t6.%[3]d"),
		"Jaz, rearranged":    "s,d,w\n" + body("%[2]g,%[3]d,%[1]g"),
		"start and stop":     "START,627.25\nSTOP,630\nHORIZONTAL SCALE,nm\nLENGTH (pts),12\nOFFSET (dB),0.5\n\nINDEX,A\n" + lines(12, func(p int) string { return fmt.Sprint(p+1, ",", frames[0][p]) }),
		"start and step":     "Start wavelength: 0.62725 um\nStep: 0.00025\nPower\n" + join(frames[0], "\n"),
		"axis on the right":  "Intensity,Wavelength\n" + body("%[2]g,%[1]g"),
		"settings above":     "Time,12:00\nExposure (s),0.1\n" + body("%[1]g,%[2]g") + "Gain,4\n",
		"names with spaces":  "Wavelength (nm) Intensity (counts)\n" + body("%[1]g %[2]g"),
		"an unknown column":  "wavelength,intensity,temperature\n" + body("%g,%g,%d"),
		"an axis, then data": join(axis, ";") + "\n" + join(frames[0], ";"),
	} {
		t.Run(name, func(t *testing.T) { wantClean(t, source(write(t, t.TempDir(), "s.txt", text)), nil, 1) })
	}
}

func labVIEW(xColumns, segment, titles, rows string) string {
	return "LabVIEW Measurement\t\nWriter_Version\t2\nSeparator\tTab\nX_Columns\t" + xColumns + "\nTime\t09:51:39.197\n***End_of_Header***\t\n\t\n" +
		segment + "***End_of_Header***\n" + titles + "\n" + rows
}

func TestLabVIEWChannelsAndSegmentsAreFrames(t *testing.T) {
	axis, frames := cleanSpectra()
	rows := lines(24, func(i int) string { return fmt.Sprint("\t", frames[i/12*2][i%12], "\t", frames[i/12*2+1][i%12]) })
	wantClean(t, source(write(t, t.TempDir(), "s.lvm", labVIEW("No", "Samples\t12\t12\nX0\t0\t0\nDelta_X\t1\t1\n", "X_Value\ta\tb\tComment", rows))), axis, 4)
}

func TestAMistypedEndOfAListIsAnError(t *testing.T) {
	read := func(text string) ([]float64, error) {
		return ReadWavelengths(t.Context(), write(t, t.TempDir(), "modes.csv", text))
	}
	for _, mistyped := range []string{"626.42O", "G26.42", "626.4.2x", "6z6", "626,42", "626..42"} {
		_, err := read("wavelengths (nm)\n624.377\n625.195\n627.1\n" + mistyped + "\n")
		wantError(t, err, "line 5")
		_, err = read(mistyped + "\n624.377\n625.195\n627.1\n")
		wantError(t, err, "line 1")
	}
	for _, title := range []string{"Run 17", "532 nm pump", "2026-03-01", "chip7", "1.3.2026"} {
		if got, err := read(title + "\n624.377\n625.195\n627.1\n" + title); err != nil || len(got) != 3 {
			t.Errorf("with %q, got %v, %v", title, got, err)
		}
	}
}

func TestTablesWithoutWavelengthsFollowTheAxisFile(t *testing.T) {
	axis, frames := cleanSpectra()
	folder := t.TempDir()
	read, err := ReadAxis(t.Context(), write(t, folder, "axis.txt", strings.ReplaceAll(lines(12, func(p int) string { return fmt.Sprintf("%.2f", axis[p]) }), ".", ",")), "", Format{})
	if err != nil {
		t.Fatal(err)
	}
	columns := regexp.MustCompile(`(?m)^[^,]*,`).ReplaceAllString(byColumn(","), "")
	for name, text := range map[string]string{
		"rows":           lines(5, func(f int) string { return join(frames[f], ",") }),
		"pandas":         "," + join(ramp(12, 0, 1), ",") + "\n" + lines(5, func(f int) string { return fmt.Sprint(f, ",", join(frames[f], ",")) }),
		"pandas, no row": join(ramp(12, 0, 1), ",") + "\n" + lines(5, func(f int) string { return join(frames[f], ",") }),
		"columns":        columns,
		"pixel numbers":  lines(12, func(p int) string { return fmt.Sprint(p+1, ",", strings.Split(columns, "\n")[p]) }),
	} {
		t.Run(name, func(t *testing.T) { wantClean(t, source(write(t, folder, "s.csv", text)), read, 5) })
	}
}

func TestRegionsOfATableAreParts(t *testing.T) {
	axis, frames := cleanSpectra()
	text := "ROI,Frame,Wavelength,Intensity\n" + lines(5, func(f int) string {
		return "1," + strconv.Itoa(f) + ",500,1\n1," + strconv.Itoa(f) + ",501,2\n1," + strconv.Itoa(f) + ",502,3\n" +
			lines(12, func(p int) string { return fmt.Sprint("2,", f, ",", axis[p], ",", frames[f][p]) })
	})
	src := source(write(t, t.TempDir(), "s.csv", text))
	_, err := ReadSpectra(t.Context(), src, nil)
	wantError(t, err, "`spectra_part`", "roi0", "roi1")
	src.Part = "roi1"
	wantClean(t, src, nil, 5)
}

// A row that is dropped shifts all that follows, so no spoilt cell may pass, wherever it stands.
func TestASpoiltCellIsNeverPassedOver(t *testing.T) {
	folder := t.TempDir()
	for _, width := range []int{2, 3, 6} {
		for _, spoilt := range []string{"NaN", "inf", "n/a", "", "#DIV/0!", "about 627.3"} {
			for _, row := range []int{0, 5, 11} {
				for _, column := range []int{0, width - 1} {
					text := lines(12, func(p int) string {
						cells := strings.Split(strings.Split(byColumn(","), "\n")[p], ",")[:width]
						if p == row {
							cells[column] = spoilt
						}
						return strings.Join(cells, ",")
					})
					_, err := Inspect(t.Context(), write(t, folder, "s.csv", text), Format{})
					if err == nil || !strings.Contains(err.Error(), fmt.Sprintf("line %d ", row+1)) {
						t.Errorf("%q at row %d, column %d of %d: got %v", spoilt, row, column, width, err)
					}
				}
			}
		}
	}
}

func TestDoubtfulTablesNameTheCause(t *testing.T) {
	clean := byColumn(",")
	corner := ",700,710,720,730,740\n" + clean
	thousands := lines(12, func(p int) string { return fmt.Sprintf("%d\t3,%03d", 700+p, 400+p*p) })
	for name, c := range map[string]struct{ text, want string }{
		"empty":                     {"", "empty"},
		"only a header":             {"wavelength,intensity\n", "no rows of numbers"},
		"binary":                    {"\x00\x01\x02\x03", "no SPE"},
		"cut in a line":             {clean[:len(clean)-12], "line 12 has only"},
		"cut between lines":         {"Number of Pixels in Spectrum: 2048\n" + clean, "claims 2048"},
		"cut in a frame":            {clean + strings.Split(clean, "628.5")[0], "incomplete"},
		"unsorted":                  {"wavelength,a,b,c,d,e\n" + clean + "627.3,1,2,3,4,5\n", "line 14"},
		"a spoilt axis on top":      {"NaN,701,702,703\n5,1,2,3\n9,4,1,1\n7,3,3,8\n", "line 1 has \"NaN\""},
		"units in the cells":        {"700;12 mW\n701;15 mW\n", "12 mW"},
		"two possible axes":         {corner, "`frames`"},
		"wavelengths in titles":     {"wl_700,wl_701,wl_702\n5,1,2\n9,4,1\n7,3,3\n", `titles such as "wl_700"`},
		"titles in another dialect": {"700.25 nm;700.5 nm;700.75 nm\n5.100;912;2.000\n9.120;4;1\n", "`decimal`"},
		"thousands or not":          {thousands, "`decimal`"},
		"one number or two":         {"3404,12\n3300,5\n3504,7\n", "`decimal`"},
		"a frame without values":    {"wl,s1,s2,s3,s4,s5,s6\n" + strings.ReplaceAll(clean, "\n", ",\n"), `"s6", holds no numbers`},
		"a frame that failed":       {strings.ReplaceAll(clean, "\n", ",N/A\n"), `"N/A" in column 7`},
		"fewer points than a range": {"START,700\nSTOP,704\nLENGTH (pts),5\n\nINDEX,A\n1,5\n2,3\n3,8\n", "claims 5"},
		"a second axis elsewhere":   {lines(12, func(p int) string { return fmt.Sprint(700+p, ",", p*p%7, ",", 750+p, ",", p*p%5) }), "750 in column 3"},
		"commas in both roles":      {lines(12, func(p int) string { return fmt.Sprint(627+p/4, ",", 25*(p%4), ",", p*p%7, ",5") }), "both the separator and"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Inspect(t.Context(), write(t, t.TempDir(), "s.txt", c.text), Format{})
			wantError(t, err, "s.txt", c.want)
		})
	}

	src := source(write(t, t.TempDir(), "s.txt", corner))
	src.Frames = Columns
	wantClean(t, src, nil, 5)
	for mark, want := range map[string]float32{"point": 3400, "comma": 3.4} {
		src = Source{Files: []string{write(t, t.TempDir(), "s.txt", thousands)}, Format: Format{Decimal: mark}}
		if got, err := ReadSpectra(t.Context(), src, nil); err != nil || got.Counts.Data[0] != want {
			t.Errorf("with a decimal %s, got %v, %v; want %v first", mark, got.Counts, err, want)
		}
	}
}

func TestNumbersReadAsStrconvReadsThem(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 20000 {
		text := strconv.FormatFloat(random.NormFloat64()*float64(int(1)<<random.IntN(40)), "ffeg"[random.IntN(4)], random.IntN(18), 64)
		want, _ := strconv.ParseFloat(text, 64)
		point, _ := dialect{decimal: '.'}.number([]byte(text))
		comma, _ := dialect{decimal: ','}.number([]byte(strings.Replace(text, ".", ",", 1)))
		if point != want || comma != want {
			t.Fatalf("%s was read as %v and %v", text, point, comma)
		}
	}
}

// A table past the size of the sample is streamed twice, in blocks.
func TestALargeTableIsReadWhole(t *testing.T) {
	const points, frames = 1201, 700
	value := func(f, p int) int { return 1_000_000 + (f*7919+p*p*31)%1009 }
	text := lines(points, func(p int) string {
		line := strconv.AppendFloat(nil, 900-0.125*float64(p), 'f', -1, 64)
		for f := range frames {
			line = append(strconv.AppendInt(append(line, ','), int64(value(f, p)), 10), ".00"...)
		}
		return string(line)
	})
	if len(text) < sampleBytes {
		t.Fatal("the table is too small for this test")
	}
	got, err := ReadSpectra(t.Context(), source(write(t, t.TempDir(), "s.csv", text)), nil)
	if err != nil || !slices.Equal(got.Counts.Shape, []int{frames, points}) {
		t.Fatal(got.Counts.Shape, err)
	}
	for i, v := range got.Counts.Data {
		if want := value(i/points, points-1-i%points); v != float32(want) {
			t.Fatalf("value %d is %v, want %d", i, v, want)
		}
	}
}

// wide has 40 frames as columns, and the axis before or after them.
func wide(axisLast bool) (text string, want []float32) {
	axis, frames := cleanSpectra()
	for f := range 40 {
		want = append(want, frames[f%5]...)
	}
	return lines(12, func(p int) string {
		var cells []any
		for f := range 40 {
			cells = append(cells, frames[f%5][p])
		}
		if axisLast {
			return join(append(cells, axis[p]), ",")
		}
		return join(slices.Insert(cells, 0, any(axis[p])), ",")
	}), want
}

func TestAWideTableHasItsAxisAtEitherEnd(t *testing.T) {
	for _, last := range []bool{false, true} {
		text, want := wide(last)
		if got, err := ReadSpectra(t.Context(), source(write(t, t.TempDir(), "s.csv", text)), nil); err != nil || !slices.Equal(got.Counts.Data, want) {
			t.Errorf("got %v, %v", got.Counts, err)
		}
	}
}

func TestASpoiltCellIsFoundWhereTheSurveySkims(t *testing.T) {
	text, _ := wide(false)
	for _, spoilt := range []string{"NaN", "", "1,2", "x"} {
		for _, row := range []int{9, 11} {
			for _, column := range []int{20, 40} {
				rows := strings.Split(text, "\n")
				cells := strings.Split(rows[row], ",")
				cells[column] = spoilt
				rows[row] = strings.Join(cells, ",")
				_, err := ReadSpectra(t.Context(), source(write(t, t.TempDir(), "s.csv", strings.Join(rows, "\n"))), nil)
				wantError(t, err, fmt.Sprintf("line %d ", row+1))
			}
		}
	}
}

func TestALongTableKeepsItsRowsAndLineNumbers(t *testing.T) {
	const points = 3000
	for _, end := range []string{"\n", "\r\n", "\t\r\n", "\r"} {
		var rows []string
		var want []float32
		for p := range points {
			if p%700 == 20 {
				rows = append(rows, "", "# a note")
			}
			rows, want = append(rows, fmt.Sprint(700+float64(p)/8, "\t", p*p%1009-9)), append(want, float32(p*p%1009-9))
		}
		got, err := ReadSpectra(t.Context(), source(write(t, t.TempDir(), "s.txt", strings.Join(rows, end))), nil)
		if err != nil || !slices.Equal(got.Counts.Data, want) {
			t.Errorf("with %q, the values differ, or: %v", end, err)
		}
		for spoilt, want := range map[string]string{"900": "line 2501 has", "1012\t5\t5": "line 2501 has more", "1012\t5x": `line 2501 has "5x"`, "700.1\t5": "line 2501: the wavelengths"} {
			rows[2500] = spoilt
			_, err = ReadSpectra(t.Context(), source(write(t, t.TempDir(), "s.txt", strings.Join(rows, end))), nil)
			wantError(t, err, want)
		}
	}
}
