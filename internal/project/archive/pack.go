// Package archive packs a workflow with its results into one zip file, and unpacks that with the results pinned.
package archive

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zip"

	"github.com/laseflow/laseflow/internal/atomicfile"
	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/engine/store"
	"github.com/laseflow/laseflow/internal/engine/uses"
	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/internal/project"
	"github.com/laseflow/laseflow/internal/project/export"
)

// An archive is a zip file whose comment ends with the SHA-256 of every byte before that hash.
const (
	archiveComment = "laseflow archive 1, sha256 "
	sumLength      = 2 * sha256.Size

	maxArchiveBytes = 256 << 30 // unpacked
)

// Pack writes one archive of the workflow, its results, which must be up to date, and the
// files that it reads. It returns the paths that it left out for lying outside the workflow's folder, or being hidden.
func Pack(ctx context.Context, p *project.Project, to string) (outside []string, err error) {
	w := p.Graph.Workflow
	if !w.IsWritten() || len(w.Overrides()) > 0 {
		return nil, errors.New("only a workflow as its file states it can be packed")
	}
	notes := export.Notes{Cache: p.Engine.Store, Owner: p.ID()}
	if !notes.MayReplace(ctx, to) {
		return nil, flow.Problemf("%s is already there, and is not known to be an unchanged archive of this workflow; remove it, or name another archive", to)
	}
	forecasts, err := p.Results(ctx)
	if err != nil {
		return nil, err
	}
	err = parallel.For(ctx, len(forecasts), func(i int) error {
		if err := forecasts[i].Result.Check(); err != nil {
			return fmt.Errorf("step %s: %w; run laseflow verify, and then the workflow", forecasts[i].Node.Name, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	name := w.Name + ".yaml"
	pins := flow.Pins{Format: store.Format, Build: project.Build()}
	files := map[string]string{} // by name in the archive
	for _, f := range forecasts {
		pins.Steps = append(pins.Steps, flow.NewPin(f.Node, f.Result))
		files[path.Join(flow.PinsDir(name), store.FileName(f.Result.Key))] = f.Result.Path
		read, _ := p.Graph.Files(f.Node) // a pinned step may lack them
		for _, given := range read {
			if !filepath.IsLocal(given.Written) || strings.HasPrefix(given.Written, "~/") {
				outside = append(outside, given.Written)
				continue
			}
			for _, file := range slices.Concat(given.Files, given.Linked) {
				relative, _ := filepath.Rel(w.Dir, file)
				files[filepath.ToSlash(relative)] = file
			}
		}
		outside = append(outside, addUsed(files, w.Dir, f.Result.Recipe.Uses)...)
	}
	listing, err := json.MarshalIndent(&pins, "", " ")
	if err != nil {
		return nil, err
	}
	texts := map[string][]byte{name: w.Text, path.Join(flow.PinsDir(name), flow.PinsFile): listing}
	for file, text := range w.Included {
		texts[flow.PackedName(name, file)] = text
	}
	maps.DeleteFunc(files, func(name, _ string) bool { return texts[name] != nil })
	slices.Sort(outside)
	return slices.Compact(outside), atomicfile.Write(to, func(file *os.File) error {
		sum, err := writeArchive(ctx, file, texts, files)
		if err == nil {
			notes.Add(sum)
		}
		return err
	})
}

// addUsed adds the files that a step's program read, and returns those that it leaves out. A hidden
// file stays behind too: nobody listed it, and it may well hold a password.
func addUsed(files map[string]string, dir string, used uses.States) (leftOut []string) {
	for _, name := range used.Files() {
		file := filepath.Join(dir, name)
		if !filepath.IsLocal(name) || strings.Contains("/"+name, "/.") {
			leftOut = append(leftOut, name)
		} else if _, err := os.Stat(file); err == nil { // a pinned step may lack it
			files[filepath.ToSlash(name)] = file
		}
	}
	return leftOut
}

// writeArchive returns the hash of the whole file.
func writeArchive(ctx context.Context, file *os.File, texts map[string][]byte, files map[string]string) (sum string, err error) {
	archive := zip.NewWriter(file)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) {
		return flate.NewWriter(w, flate.BestSpeed) // noisy spectra shrink little further at a slower level
	})
	for _, name := range append(slices.Sorted(maps.Keys(texts)), slices.Sorted(maps.Keys(files))...) {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Now()}
		if info, err := os.Stat(files[name]); err == nil && info.Mode()&0o100 != 0 {
			header.SetMode(0o755)
		}
		entry, err := archive.CreateHeader(header)
		if text, ok := texts[name]; ok && err == nil {
			_, err = entry.Write(text)
		} else if err == nil {
			err = atomicfile.FillFrom(entry, files[name])
		}
		if err := errors.Join(err, ctx.Err()); err != nil {
			return "", err
		}
	}
	if err := errors.Join(archive.SetComment(archiveComment+strings.Repeat("0", sumLength)), archive.Close()); err != nil {
		return "", err
	}
	whole, end, err := hashArchive(file)
	if err != nil {
		return "", err
	}
	stated := hex.AppendEncode(nil, whole.Sum(nil))
	whole.Write(stated)
	_, err = file.WriteAt(stated, end)
	return hex.EncodeToString(whole.Sum(nil)), err
}

// hashArchive hashes all but the end of a file, and says where that end begins.
func hashArchive(file *os.File) (h hash.Hash, end int64, err error) {
	size, err := file.Seek(0, io.SeekEnd)
	h = sha256.New()
	if err == nil {
		_, err = io.Copy(h, io.NewSectionReader(file, 0, max(0, size-sumLength)))
	}
	return h, size - sumLength, err
}
