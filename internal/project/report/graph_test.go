package report

import (
	"encoding/xml"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func randomBoxes(random *rand.Rand, n int) []Box {
	boxes := make([]Box, n)
	for i := range boxes {
		boxes[i] = Box{Step: fmt.Sprint(strings.Repeat("s", 1+random.IntN(20)), i), Use: "kind", Points: 1}
		boxes[i].Inputs = random.Perm(i)[:min(i, random.IntN(4))]
	}
	return boxes
}

// feeding follows the lines that arrive at a place back to their boxes.
func feeding(p *place) (steps []string) {
	for _, from := range p.above {
		if from.box == nil {
			steps = append(steps, feeding(from)...)
		} else {
			steps = append(steps, from.box.Step)
		}
	}
	return steps
}

func TestNothingOverlapsAndEveryLineJoinsAnInputToItsStep(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		boxes, drawn := randomBoxes(random, 1+random.IntN(40)), 0
		for _, layer := range arrange(boxes, boxWidth) {
			for i, p := range layer {
				if i > 0 && layer[i-1].x+layer[i-1].width/2 >= p.x-p.width/2 {
					t.Fatalf("%+v overlaps %+v", layer[i-1], p)
				}
				if slices.ContainsFunc(p.above, func(from *place) bool { return from.layer != p.layer-1 }) {
					t.Fatalf("a line to %+v skips a layer", p)
				}
				if p.box == nil {
					continue
				}
				var inputs []string
				for _, from := range p.box.Inputs {
					inputs = append(inputs, boxes[from].Step)
				}
				if drawn++; !slices.Equal(feeding(p), inputs) {
					t.Fatalf("%s is joined to %v, not %v", p.box.Step, feeding(p), inputs)
				}
			}
		}
		if drawn != len(boxes) {
			t.Fatalf("%d of %d boxes are drawn", drawn, len(boxes))
		}
	}
}

func TestBranchesThatNeedNotCrossDoNot(t *testing.T) {
	layers := arrange([]Box{{Step: "a"}, {Step: "b"}, {Step: "of b", Inputs: []int{1}}, {Step: "of a", Inputs: []int{0}}}, boxWidth)
	for i, p := range layers[1] {
		if p.above[0] != layers[0][i] {
			t.Errorf("%s stands under %s", p.box.Step, layers[0][i].box.Step)
		}
	}
}

func TestGraphMarksWhatIsCachedAndKeepsNamesAsText(t *testing.T) {
	drawing, err := Graph([]Box{
		{Step: "<a>&", Use: "first", Points: 1, Cached: 1},
		{Step: "b", Use: "second", Points: 3, Cached: 2, Inputs: []int{0}},
	})
	var svg struct {
		Boxes []struct {
			Rect struct {
				Dashes string `xml:"stroke-dasharray,attr"`
			} `xml:"rect"`
			Text []string `xml:"text"`
		} `xml:"g"`
	}
	if err != nil || xml.Unmarshal(drawing.Data, &svg) != nil {
		t.Fatalf("%v\n%s", err, drawing.Data)
	}
	if got, want := fmt.Sprint(svg.Boxes[:2]), "[{{} [<a>& first]} {{4 2} [b second, 2 of 3 cached]}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
