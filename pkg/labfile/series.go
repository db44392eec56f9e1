package labfile

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/internal/spill"
	"github.com/laseflow/laseflow/pkg/h5"
)

// ordered puts the files in natural order, and leaves out the few of another type
// that gather in any folder: notes, logs and thumbnails.
func (s Source) ordered() ([]string, error) {
	if len(s.Files) == 0 {
		return nil, errors.New("there are no files to read")
	}
	byType := map[string][]string{}
	for _, path := range s.Files {
		extension := strings.ToLower(filepath.Ext(path))
		if leadingDigits(strings.TrimPrefix(extension, ".")) > 0 { // shot.001
			extension = ""
		}
		byType[extension] = append(byType[extension], path)
	}
	types := slices.Sorted(maps.Keys(byType))
	main := slices.MaxFunc(types, func(a, b string) int { return len(byType[a]) - len(byType[b]) })
	chosen := byType[main]
	if others := len(s.Files) - len(chosen); others >= len(chosen) {
		return nil, fmt.Errorf("%s holds files of the types %q; choose with a glob, such as *%s", filepath.Dir(s.Files[0]), types, main)
	} else if others > 0 {
		s.warn("read the %d %s files, and left out %d of another type", len(chosen), main, others)
	}
	sortNaturally(chosen, itself)
	return chosen, nil
}

// A share is what one file adds to a series.
type share[T any] struct {
	frames, width int
	read          func(dst []T) error // into frames × width zeros
}

// concatenate joins the files' shares. It works through a few files at a time on
// every core, and each reads straight into its place in the result. Agree sees the
// files in order, between plan and read, and refuses any that is unlike the first.
func concatenate[T h5.Number, Plan any](ctx context.Context, s Source, paths []string, plan func(*file) (Plan, error), agree func(Plan) (share[T], error)) ([]T, error) {
	const window = 64
	var all []T
	done := 0
	s.inSeries = s.inSeries || len(s.Files) > 1
	join := func(batch []string) error {
		files, plans := make([]*file, len(batch)), make([]Plan, len(batch))
		defer func() {
			for _, f := range files {
				if f != nil {
					f.close()
				}
			}
		}()
		err := parallel.For(ctx, len(batch), func(i int) (err error) {
			if files[i], err = open(ctx, batch[i], s.Format); err == nil {
				plans[i], err = plan(files[i])
			}
			return inFile(batch[i], err)
		})
		if err != nil {
			return err
		}
		shares, starts := make([]share[T], len(batch)), []int{len(all)}
		for i := range batch {
			if shares[i], err = agree(plans[i]); err != nil {
				return inFile(batch[i], err)
			}
			if starts = append(starts, starts[i]+product(shares[i].frames, shares[i].width)); starts[i+1] > maxSeries {
				return inFile(batch[i], fmt.Errorf("its %d frames of %d values go past the limit of %d values in all", shares[i].frames, shares[i].width, maxSeries))
			}
		}
		done += len(batch)
		end := starts[len(batch)]
		if end > cap(all) { // make room for the files to come, at the size of those so far
			room, err := spill.Make[T](ctx, min(maxSeries, max(end*len(paths)/done, cap(all)*5/4)))
			if err != nil {
				return err
			}
			spill.Copy(room, all)
			all = room
		}
		all = all[:end]
		return parallel.For(ctx, len(batch), func(i int) error {
			return inFile(batch[i], shares[i].read(all[starts[i]:starts[i+1]]))
		})
	}
	for batch := range slices.Chunk(paths, window) {
		if err := join(batch); err != nil {
			return nil, err
		}
		if done%(16*window) == 0 {
			runtime.GC() // by itself, it would wait until the parsers' garbage is as large as the result
		}
		if s.Progress != nil {
			s.Progress(done, len(paths))
		}
	}
	return all, nil
}
