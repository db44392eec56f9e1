package labfile

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Keras and others save images already split, as x_train, y_train, x_test and y_test, or train_images and so on.

// splitOrder gives the words that name a split their place in the joined set.
var splitOrder = map[string]int{"train": 1, "training": 1, "val": 2, "valid": 2, "validation": 2, "test": 3, "testing": 3}

// splitOf gives the split that a part's name holds, or 0, and the role that the rest of the name tells.
func splitOf(name string) (split int, rest role) {
	var others []string
	for _, word := range wordsOf(name) {
		if splitOrder[word] > 0 {
			split = splitOrder[word]
		} else {
			others = append(others, word)
		}
	}
	if split == 0 {
		return 0, partRole(name)
	}
	return split, roleOf(strings.Join(others, " "))
}

// splitImages lists the arrays of images that each belong to a split, in the splits' order.
func (f *file) splitImages() []part {
	var images []part
	for wanted := 1; wanted <= splitOrder["test"]; wanted++ {
		for _, p := range f.parts {
			if split, role := splitOf(p.name); split == wanted && role == imagesRole {
				images = append(images, p)
			}
		}
	}
	return images
}

// classesFor lists the parts that may hold the classes of the named images: those of the same split, or else all.
func (f *file) classesFor(images string) []part {
	wanted, _ := splitOf(images)
	own := slices.DeleteFunc(slices.Clone(f.parts), func(p part) bool {
		split, role := splitOf(p.name)
		return split != wanted || role != classesRole
	})
	if len(own) > 0 || len(f.splitImages()) > 1 {
		return own
	}
	return f.withRole(classesRole)
}

// joinSplits reads them all as one set, since a workflow makes its own split.
func (f *file) joinSplits(ctx context.Context, src Source, l Labelling, splits []part) (Images, error) {
	var all Images
	var names []string
	for i, p := range splits {
		src.Part = p.name
		set, err := f.images(ctx, src, l)
		if err != nil {
			return all, fmt.Errorf("%q: %w", p.name, err)
		}
		names = append(names, strconv.Quote(p.name))
		if i == 0 {
			all = set
			continue
		}
		if !slices.Equal(set.Pixels.Shape[1:], all.Pixels.Shape[1:]) {
			return all, fmt.Errorf("the images of %q and %q differ in size; set `part` to one of them", splits[0].name, p.name)
		}
		all.Pixels.Shape[0] += set.Pixels.Len()
		all.Pixels.Data = append(all.Pixels.Data, set.Pixels.Data...)
		all.Classes = append(all.Classes, set.Classes...)
	}
	src.warn("%s were joined, and the workflow splits them anew; set `part` to read one alone", list(names))
	return all, nil
}
