package flow

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/laseflow/laseflow/internal/atomicfile"
	"github.com/laseflow/laseflow/internal/engine/store"
)

// A new design writes over the images in an output folder, while the spectra that the old ones gave
// stay as they are. So the first step to read such images with their spectra copies them among the
// measurements, and those copies are read for as long as the spectra are the same.

// firedPair finds the reading of a parameter that is tagged `fired:"NAME"`, and that of the spectra in parameter NAME.
func firedPair(readings []reading) (images, spectra *reading) {
	for i, r := range readings {
		j := slices.IndexFunc(readings, func(other reading) bool { return other.param.Key == r.param.Tag.Get("fired") })
		if j >= 0 {
			return &readings[i], &readings[j]
		}
	}
	return nil, nil
}

// imagesFolder is where the copies for a pair are, or would be.
func (g *Graph) imagesFolder(images, spectra *reading) string {
	pair := store.Sum([]byte(filepath.Clean(images.path.Written) + " " + spectra.snapshot.Sum))
	return filepath.Join(g.measurements(), "images_"+pair[:16])
}

// readFiredImages puts the copies in the place of images that have them.
func (e *Engine) readFiredImages(ctx context.Context, g *Graph, readings []reading) error {
	images, spectra := firedPair(readings)
	if images == nil {
		return nil
	}
	folder := g.imagesFolder(images, spectra)
	if _, err := os.Stat(folder); err != nil {
		return nil
	}
	copies, err := resolve(g.measurements(), filepath.Base(folder))
	if err != nil {
		return err
	}
	snapshot, err := e.Store.Snapshot(ctx, copies.Files)
	if err != nil {
		return err
	}
	images.copies, images.overwritten = folder, snapshot.Sum != images.snapshot.Sum
	images.path.Files, images.snapshot = copies.Files, snapshot
	if images.path.Folder != "" {
		images.path.Folder = folder
	}
	return nil
}

// keepFiredImages copies the images of a request that lie in an output folder, and reports whether it did.
func (r *run) keepFiredImages(req request) (copied bool, err error) {
	images, spectra := firedPair(req.readings)
	if images == nil {
		return false, nil
	}
	if images.overwritten {
		r.notice(req.node, "%s has changed since %s was taken, so the images that were fired are read from %s", images.path.Written, spectra.path.Written, images.copies)
	}
	root := outputFolderOf(images.path.Files[0])
	if images.copies != "" || root == "" || outputFolderOf(spectra.path.Files[0]) != "" {
		return false, nil
	}
	if lastWritten(images.path.Files).After(lastWritten(spectra.path.Files)) {
		return false, fmt.Errorf("laseflow wrote %s after %s was saved, so those may not be the images that were fired. Fire them; or, if they are the same, copy them out of the output folder and name the copies in `%s`",
			images.path.Written, spectra.path.Written, images.param.Key)
	}
	if images.path.Folder != "" {
		root = images.path.Folder
	}
	if err := copyFiles(images.path.Files, root, r.graph.imagesFolder(images, spectra)); err != nil {
		return false, fmt.Errorf("the fired images cannot be kept, and a new design would write over them: %w", err)
	}
	return true, nil
}

// outputFolderOf is the output folder into which a step has put a folder with this file, or "". Its ledger shows it.
func outputFolderOf(file string) string {
	root := filepath.Dir(filepath.Dir(file))
	entries, _ := os.ReadDir(root) // what cannot be listed has no ledger
	for _, entry := range entries {
		if isLedger, _ := filepath.Match(".*.outputs.json", entry.Name()); isLedger {
			return root
		}
	}
	return ""
}

func lastWritten(files []string) (last time.Time) {
	for _, file := range files {
		if info, err := os.Stat(file); err == nil && info.ModTime().After(last) {
			last = info.ModTime()
		}
	}
	return last
}

// copyFiles makes a folder, whole or not at all, of files under root.
func copyFiles(files []string, root, folder string) error {
	if err := os.MkdirAll(filepath.Dir(folder), 0o777); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(folder), ".images")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	draft := filepath.Join(scratch, "draft") // unlike scratch, it has the usual permissions
	for _, file := range files {
		relative, err := filepath.Rel(root, file)
		if err != nil || !filepath.IsLocal(relative) {
			return fmt.Errorf("%s lies outside %s: name the images of one output folder", file, root)
		}
		to := filepath.Join(draft, relative)
		content, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(to), 0o777), atomicfile.Replace(to, content)); err != nil {
			return err
		}
	}
	if err := os.Rename(draft, folder); err != nil && !errors.Is(err, os.ErrExist) { // another step may have been first
		return err
	}
	atomicfile.SyncFolder(filepath.Dir(folder))
	return nil
}
