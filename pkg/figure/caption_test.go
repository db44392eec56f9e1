package figure

import "testing"

func TestACaptionCitesThePanelsThatAreDrawnByTheirLetters(t *testing.T) {
	var panels []Panel
	for i, caption := range []string{"Light.", "Pump.", "Pump.", "Pump.", "Noise."} {
		panels = append(panels, Panel{Part: Letter(i), Caption: caption})
	}
	f := Figure{Caption: "A laser.", Note: "Simulated data", Blocks: []Block{{Panels: panels}}}
	for want, style := range map[string]Style{
		"(a) Light. (b–d) Pump. (e) Noise.": {},
		"(a, b) Pump. (c) Noise.":           {Parts: []string{"b", "d", "e"}},
		"(C) Light. (D) Noise.":             {Parts: []string{"a", "e"}, Edits: Edits{Letters: "C)"}},
		"Noise.":                            {Parts: []string{"e"}},
	} {
		p, err := layOut(f, style)
		if err != nil {
			t.Fatal(err)
		}
		if p.Caption != "A laser. "+want+" Simulated data." {
			t.Errorf("the caption is %q, want %q within it", p.Caption, want)
		}
	}
}
