package steps

import (
	"slices"
	"strconv"

	"github.com/laseflow/laseflow/pkg/h5"
)

// Images are grey images, each with a class.
type Images struct {
	Images     h5.Array[float64] // [n, rows, cols], the values as in the file
	Classes    []int             // [n]; empty for unlabelled images
	ClassNames []string          // indexed by class; empty where the classes are numbers
	Files      []string          // [n], where each image had its own
}

// Pool gives all the images, with their classes numbered from 0 without gaps.
func (m Images) Pool() (set ClassedImages, classNames []string) {
	present := slices.Compact(slices.Sorted(slices.Values(m.Classes)))
	for _, class := range present {
		classNames = append(classNames, m.ClassName(class))
	}
	set.Images = m.Images
	for i, class := range m.Classes {
		at, _ := slices.BinarySearch(present, class)
		set.Classes, set.Indices = append(set.Classes, at), append(set.Indices, i)
	}
	return set, classNames
}

// Subtracted is nil: the values are as in the file.
func (Images) Subtracted() []float64 { return nil }

// ClassName is the name of a class, or else its number.
func (m Images) ClassName(class int) string {
	if len(m.ClassNames) > 0 {
		return m.ClassNames[class]
	}
	return strconv.Itoa(class)
}

// LabelledImages are images with the right answer to each.
type LabelledImages struct {
	Images  h5.Array[float64] // [n, rows, cols]
	Labels  []uint8           // [n]: 1 for yes, 0 for no
	Indices []int             // [n], the positions among the loaded images
}

// ImageSplit is a yes-or-no question about images.
type ImageSplit struct {
	Positive, Negative string
	Training, Test     LabelledImages
	Spare              LabelledImages `added:""` // up to 2000 more of the rest, which balance left out; none is a copy of a training or a test image
	Black              []float64      `added:""` // [pixels], subtracted from every image; empty where no training image had a negative value
	Fingerprint        string         // of the training set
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
	Black          []float64 `added:""` // [pixels], subtracted from every image; empty where no training image had a negative value
	Fingerprint    string    // of the training set
}

// Pool gives the training images, which alone may be split again.
func (s ClassSplit) Pool() (ClassedImages, []string) { return s.Training, s.ClassNames }

// Subtracted is the black level that the images have lost.
func (s ClassSplit) Subtracted() []float64 { return s.Black }

// Splittable is loaded [Images], or a [ClassSplit] whose training images are split again, for validation.
type Splittable interface {
	Pool() (set ClassedImages, classNames []string)
	Subtracted() []float64
}
