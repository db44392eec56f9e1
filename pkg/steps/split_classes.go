package steps

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"slices"
	"strconv"

	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/zeromode"
)

func init() {
	ship(task.Define("split-classes", "Split the images of every class into training and test sets.", splitClasses).Placed(task.Light))
}

// ClassedImages are images with the class of each.
type ClassedImages struct {
	Images  h5.Array[float64] // [n, rows, cols]
	Classes []int             // [n], positions in class_names
	Indices []int             // [n], the positions among the loaded images
}

// ClassSplit is images of any number of classes, for training and for testing.
type ClassSplit struct {
	ClassNames     []string
	Training, Test ClassedImages
	Fingerprint    string // of the training set
}

// Splittable is loaded [Images], or a [ClassSplit] whose training images are split again, for validation.
type Splittable interface {
	pool() (set ClassedImages, classNames []string)
}

func (s ClassSplit) pool() (ClassedImages, []string) { return s.Training, s.ClassNames }

func (m Images) pool() (set ClassedImages, classNames []string) {
	present := slices.Compact(slices.Sorted(slices.Values(m.Classes)))
	for _, class := range present {
		classNames = append(classNames, m.className(class))
	}
	set.Images = m.Images
	for i, class := range m.Classes {
		at, _ := slices.BinarySearch(present, class)
		set.Classes, set.Indices = append(set.Classes, at), append(set.Indices, i)
	}
	return set, classNames
}

func (m Images) className(class int) string {
	if len(m.ClassNames) > 0 {
		return m.ClassNames[class]
	}
	return strconv.Itoa(class)
}

type splitClassesInputs struct{ Data Splittable }

type splitClassesParams struct {
	TestFraction float64 `default:"0.25" above:"0" below:"1"` // the share of each class that is kept for testing
	Seed         int     `default:"1"`                        // chooses the images
}

func splitClasses(_ task.Context, in splitClassesInputs, p splitClassesParams) (ClassSplit, error) {
	all, names := in.Data.pool()
	if err := checkLabelled(all.Classes); err != nil {
		return ClassSplit{}, err
	}
	training, test, err := zeromode.SplitClasses(all.Classes, p.TestFraction, p.Seed)
	if err != nil {
		return ClassSplit{}, err
	}
	pick := func(positions []int) ClassedImages {
		set := ClassedImages{Images: pickImages(all.Images, positions)}
		for _, at := range positions {
			set.Classes, set.Indices = append(set.Classes, all.Classes[at]), append(set.Indices, all.Indices[at])
		}
		return set
	}
	split := ClassSplit{ClassNames: names, Training: pick(training), Test: pick(test)}
	var classes []byte
	for _, class := range split.Training.Classes {
		classes = binary.AppendUvarint(classes, uint64(class))
	}
	split.Fingerprint, err = imageFingerprint(classes, split.Training.Images)
	return split, err
}

func checkLabelled(classes []int) error {
	if len(classes) == 0 {
		return errors.New("the images have no classes to learn: load them without `unlabelled`, or give them to classify-images")
	}
	return nil
}

func pickImages(images h5.Array[float64], positions []int) h5.Array[float64] {
	picked := h5.NewArray[float64](append([]int{len(positions)}, images.Shape[1:]...)...)
	for i, at := range positions {
		copy(picked.Row(i), images.Row(at))
	}
	return picked
}

func imageFingerprint(labels []byte, images h5.Array[float64]) (string, error) {
	hash := sha256.New()
	hash.Write(labels)
	err := binary.Write(hash, binary.LittleEndian, images.Data)
	return hex.EncodeToString(hash.Sum(nil)), err
}
