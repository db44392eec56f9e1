package lab

import (
	"errors"
	"path/filepath"

	"github.com/laseflow/laseflow/data"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/labfile"
	"github.com/laseflow/laseflow/pkg/steps"
)

// LoadImagesParams are the parameters of load-images.
type LoadImagesParams struct {
	// A table or an array in which a row is the pixels and then the class, an IDX file, or a folder
	// with a folder of images for each class. Without it, the UCI digits.
	File task.Path
	// The variable or dataset with the images, where the file has several.
	Part string
	// A file that lists the classes, where the images come without them.
	Classes task.Path
	// Where the class stands in a row: first, last, or a column's name. Without it,
	// the column that is named as a class or a label, or else the last.
	ClassColumn string
	// The images have no classes, and are only to be classified. A row is then all pixels, and a folder needs no others in it.
	Unlabelled bool
	// The rows of an image that is stored flat; 0 for a square.
	Rows int `min:"0" max:"8192"`
	// Its columns.
	Cols int `min:"0" max:"8192"`
	fileFormat
}

// Check applies the rules that the tags cannot state.
func (p LoadImagesParams) Check() error {
	if p.Unlabelled && (p.File.Written == "" || p.Classes.Written != "" || p.ClassColumn != "") {
		return errors.New("`unlabelled` needs a `file`, and goes with neither `classes` nor `class_column`")
	}
	return checkGrid(p.Rows, p.Cols)
}

// LoadImages is the kind load-images.
func LoadImages(ctx task.Context, _ task.None, p LoadImagesParams) (steps.Images, error) {
	if len(p.File.Files) == 0 {
		digits, err := labfile.DecodeImages(ctx, data.Digits)
		return steps.Images{Images: digits.Pixels, Classes: digits.Classes, ClassNames: digits.ClassNames}, err
	}
	classes, err := p.Classes.One("classes")
	if err != nil {
		return steps.Images{}, err
	}
	labelling := labfile.Labelling{Rows: p.Rows, Cols: p.Cols, ClassColumn: p.ClassColumn, ClassFile: classes, Unlabelled: p.Unlabelled}
	set, err := labfile.ReadImages(ctx, p.source(ctx, p.File, p.Part), labelling)
	// A key holds the files' names within their folder, and not the folder's place.
	for i, file := range set.Files {
		if set.Files[i] = filepath.Base(file); p.File.Folder != "" && err == nil {
			set.Files[i], err = filepath.Rel(p.File.Folder, file)
		}
	}
	return steps.Images{Images: set.Pixels, Classes: set.Classes, ClassNames: set.ClassNames, Files: set.Files}, err
}
