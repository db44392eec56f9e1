package figure

import (
	"errors"
	"fmt"
	"slices"
)

// Letter is that of the part at a place in reading order: a to z, then aa.
func Letter(place int) string {
	if place >= 26 {
		return Letter(place/26-1) + Letter(place%26)
	}
	return string(rune('a' + place))
}

// partsOf lists the parts in reading order.
func partsOf(blocks []Block) []string {
	var parts []string
	for _, panel := range panelsOf(blocks) {
		if !slices.Contains(parts, panel.Part) {
			parts = append(parts, panel.Part)
		}
	}
	return parts
}

func panelsOf(blocks []Block) []*Panel {
	var panels []*Panel
	for _, block := range blocks {
		for i := range block.Panels {
			panels = append(panels, &block.Panels[i])
		}
	}
	return panels
}

// partCalled finds a part by its name or letter.
func partCalled(parts []string, name string) (string, error) {
	if slices.Contains(parts, name) {
		return name, nil
	}
	for i, part := range parts {
		if name == Letter(i) {
			return part, nil
		}
	}
	return "", fmt.Errorf("the figure has no panel %q: choose from %q, or their letters", name, parts)
}

// choose returns a copy of the wanted parts, without the blocks that have no panel.
func choose(blocks []Block, wanted []string) ([]Block, error) {
	parts := partsOf(blocks)
	if len(parts) == 0 {
		return nil, errors.New("the figure has no panels")
	}
	keep := map[string]bool{}
	for _, name := range wanted {
		part, err := partCalled(parts, name)
		if err != nil {
			return nil, err
		}
		keep[part] = true
	}
	var chosen []Block
	for _, block := range blocks {
		block.Panels = slices.DeleteFunc(slices.Clone(block.Panels), func(p Panel) bool { return len(keep) > 0 && !keep[p.Part] })
		if len(block.Panels) > 0 {
			chosen = append(chosen, block)
		}
	}
	return chosen, nil
}
