package labfile

import "image"

// DMD is a model of digital micromirror device.
type DMD struct {
	Mirrors image.Point // columns and rows
	// Diamond mirrors are turned by 45°, and each row lies in the gaps of the one above.
	// The columns then stand √2 pitches apart, and the rows half as far.
	Diamond bool
}

// DMDs are the common models of Texas Instruments, by name.
var DMDs = map[string]DMD{
	"dlp3000":    {image.Pt(608, 684), true},
	"dlp4500":    {image.Pt(912, 1140), true},
	"dlp6500":    {image.Pt(1920, 1080), false},
	"dlp650lnir": {image.Pt(1280, 800), false},
	"dlp7000":    {image.Pt(1024, 768), false},
	"dlp9000":    {image.Pt(2560, 1600), false},
	"dlp9500":    {image.Pt(1920, 1080), false},
}

// IsDiamond reports whether a frame has the size of a model with diamond mirrors.
func IsDiamond(frame image.Point) bool {
	for _, dmd := range DMDs {
		if dmd.Mirrors == frame {
			return dmd.Diamond
		}
	}
	return false
}

// largestSquare is the superpixel that is square on the device, for a pattern of so many across and down.
func (m Mirrors) largestSquare(device, pattern image.Point) image.Point {
	room := device
	if m.Offset != nil {
		room = device.Sub(*m.Offset)
	}
	across := min(room.X/pattern.X, room.Y/(2*pattern.Y))
	if IsDiamond(device) && across > 0 {
		return image.Pt(across, 2*across)
	}
	return equalSided(device, pattern)
}

// equalSided is the largest superpixel with as many mirrors across as down.
func equalSided(device, pattern image.Point) image.Point {
	side := max(1, min(device.X/pattern.X, device.Y/pattern.Y))
	return image.Pt(side, side)
}
