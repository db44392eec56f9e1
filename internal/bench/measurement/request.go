package measurement

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/laseflow/laseflow/internal/bench/instrument"
	"github.com/laseflow/laseflow/pkg/pattern"
)

// Request asks for a run of shots. Its Sample, command, Take, Pumps, Settings and Swept say which record answers it.
type Request struct {
	Sample         string // a name for the chip and its alignment
	Program        instrument.Program
	Take           int
	Rows, Cols     int                  // 1 and 1 for pumps that are uniform over any grid
	Pumps          []pattern.Pump       // at least one
	Settings       map[string]float64   // of the references, and of the shots but for what is swept
	Swept          map[string][]float64 // settings that have a value for each shot
	ReferenceEvery int                  // 0 for none between the first and the last
	Simulated      bool                 // the instrument is a virtual one
	Watchdog       bool                 // measuring stops if the camera freezes or the pump dies
	Tolerance      float64              // the share by which the light may have changed, beyond its scatter, when a record is resumed
}

// settingsOf gives what is asked of the instrument in one shot.
func (r Request) settingsOf(shot int) map[string]float64 {
	settings := map[string]float64{}
	maps.Copy(settings, r.Settings)
	for name, values := range r.Swept {
		settings[name] = values[shot]
	}
	return settings
}

// sameSettingsUntil gives the first shot after start whose settings differ, or else end.
func (r Request) sameSettingsUntil(start, end int) int {
	for _, values := range r.Swept {
		if i := slices.IndexFunc(values[start:end], func(v float64) bool { return v != values[start] }); i >= 0 {
			end = start + i
		}
	}
	return end
}

// servable refuses a request that an instrument cannot serve to its end.
func (r Request) servable(d instrument.Description) error {
	if r.Rows*r.Cols > 1 && (d.Rows != r.Rows || d.Cols != r.Cols) {
		return fmt.Errorf("instrument %v has a grid of %d rows and %d cols, but the patterns have %d and %d: make them agree", r.Program, d.Rows, d.Cols, r.Rows, r.Cols)
	}
	if i := slices.IndexFunc(r.Pumps, pattern.Pump.IsGrey); i >= 0 && d.Levels == 2 {
		return fmt.Errorf(`pattern %d has grey levels, but the pixels of instrument %v are only on or off: use binary patterns or, if it can show grey, give its "levels" in the hello`, i+1, r.Program)
	}
	asked := map[string][]float64{}
	maps.Copy(asked, r.Swept)
	for name, value := range r.Settings {
		asked[name] = append(slices.Clip(asked[name]), value)
	}
	for _, name := range slices.Sorted(maps.Keys(asked)) {
		for _, value := range asked[name] {
			if err := d.CheckSetting(name, value); err != nil {
				return fmt.Errorf("instrument %v fired nothing: %w", r.Program, err)
			}
		}
	}
	return nil
}

// Identity is what makes two requests the same measurement. Every file holds it.
type Identity struct {
	Sample         string
	Command        []string
	Take           int
	Shape          []int              // of all the patterns: [n, rows, cols]
	PatternsSHA256 string             `name:"patterns_sha256"` // of one byte a pixel in order, or of one float32 if any is grey
	Settings       map[string]float64 `added:""`
	SweptSHA256    string             `added:"" name:"swept_sha256"` // of the swept settings; empty without any
}

// identify gives the identity of a request for the first so many shots.
func (r Request) identify(shots int) Identity {
	return Identity{
		Sample: r.Sample, Command: r.Program.Command, Take: r.Take, Shape: []int{shots, r.Rows, r.Cols},
		PatternsSHA256: hashPumps(r.Pumps[:shots]), Settings: r.Settings, SweptSHA256: hashSwept(r.Swept, shots),
	}
}

func hashPumps(pumps []pattern.Pump) string {
	hash := sha256.New()
	if patterns, err := pattern.Binaries(pumps); err == nil {
		for _, pixels := range patterns {
			hash.Write(pixels)
		}
		return fmt.Sprintf("%x", hash.Sum(nil))
	}
	var data []byte
	for _, pump := range pumps {
		data = data[:0]
		for _, level := range pump.Levels() {
			data = binary.LittleEndian.AppendUint32(data, math.Float32bits(max(level, 0))) // −0 is 0
		}
		hash.Write(data)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func hashSwept(swept map[string][]float64, shots int) string {
	if len(swept) == 0 {
		return ""
	}
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(swept)) {
		fmt.Fprintf(hash, "%q %v\n", name, swept[name][:shots])
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// hasSettings reports whether the request set anything.
func (id Identity) hasSettings() bool { return len(id.Settings) > 0 || id.SweptSHA256 != "" }

// name is the folder that the measurement is first given. It is frozen, since records are told apart by it.
func (id Identity) name() string {
	asked := fmt.Sprint(id.Take, id.Shape)
	if id.hasSettings() {
		asked += instrument.DescribeSettings(id.Settings) + id.SweptSHA256
	}
	fields := append([]string{id.Sample, asked, id.PatternsSHA256}, id.Command...)
	return fmt.Sprintf("%.40s_take%d_%s", unsafeInName().ReplaceAllString(id.Sample, "_"), id.Take, digest(fields...))
}

func (id Identity) equal(other Identity) bool { return id.name() == other.name() }
