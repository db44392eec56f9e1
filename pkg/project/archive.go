package project

import (
	"archive/zip"
	"compress/flate"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/laseflow/laseflow/pkg/flow"
	"github.com/laseflow/laseflow/pkg/store"
)

// An archive is a zip file whose comment ends with the SHA-256 of every byte before that hash.
const (
	archiveComment = "laseflow archive 1, sha256 "
	sumLength      = 2 * sha256.Size

	maxArchiveBytes = 256 << 30 // unpacked
)

// Pack writes one archive of the workflow, its results, which must be up to date, and the
// files that it reads. It returns the paths that it left out for lying outside the workflow's folder.
func (p *Project) Pack(ctx context.Context, to string) (outside []string, err error) {
	w := p.Graph.Workflow
	if w.Text == nil || len(w.Overrides()) > 0 {
		return nil, errors.New("only a workflow as its file states it can be packed")
	}
	if _, err := os.Stat(to); err == nil && !isArchive(to) {
		return nil, flow.Problemf("%s is already there, and laseflow pack did not make it; name another archive", to)
	}
	forecasts, err := p.Results(ctx)
	if err != nil {
		return nil, err
	}
	name := w.Name + ".yaml"
	pins := flow.Pins{Format: store.Format, Build: Build()}
	files := map[string]string{} // by name in the archive
	for _, f := range forecasts {
		if err := f.Result.Check(); err != nil {
			return nil, fmt.Errorf("step %s: %w; run laseflow verify, and then the workflow", f.Node.Name, err)
		}
		pins.Steps = append(pins.Steps, flow.NewPin(f.Node, f.Result))
		files[path.Join(pinsDir(name), store.FileName(f.Result.Key))] = f.Result.Path
		read, _ := p.Graph.Files(f.Node) // a pinned step may lack them
		for _, given := range read {
			if !filepath.IsLocal(given.Written) || strings.HasPrefix(given.Written, "~/") {
				outside = append(outside, given.Written)
				continue
			}
			for _, file := range given.Files {
				relative, _ := filepath.Rel(w.Dir, file)
				files[filepath.ToSlash(relative)] = file
			}
		}
	}
	listing, err := json.MarshalIndent(&pins, "", " ")
	if err != nil {
		return nil, err
	}
	texts := map[string][]byte{name: w.Text, path.Join(pinsDir(name), flow.PinsFile): listing}
	maps.DeleteFunc(files, func(name, _ string) bool { return texts[name] != nil })
	return slices.Compact(outside), store.WriteFile(to, func(file *os.File) error { return writeArchive(ctx, file, texts, files) })
}

func isArchive(path string) bool {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return false
	}
	defer archive.Close()
	return strings.HasPrefix(archive.Comment, archiveComment)
}

func writeArchive(ctx context.Context, file *os.File, texts map[string][]byte, files map[string]string) error {
	archive := zip.NewWriter(file)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	for _, name := range append(slices.Sorted(maps.Keys(texts)), slices.Sorted(maps.Keys(files))...) {
		entry, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Now()})
		if text, ok := texts[name]; ok && err == nil {
			_, err = entry.Write(text)
		} else if err == nil {
			err = copyFrom(entry, files[name])
		}
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
	}
	if err := errors.Join(archive.SetComment(archiveComment+strings.Repeat("0", sumLength)), archive.Close()); err != nil {
		return err
	}
	sum, end, err := sumArchive(file)
	if err == nil {
		_, err = file.WriteAt([]byte(sum), end)
	}
	return err
}

func copyFrom(w io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, file)
	return err
}

// sumArchive hashes all but the end of a file, and says where that end begins.
func sumArchive(file *os.File) (sum string, end int64, err error) {
	size, err := file.Seek(0, io.SeekEnd)
	h := sha256.New()
	if err == nil {
		_, err = io.Copy(h, io.NewSectionReader(file, 0, max(0, size-sumLength)))
	}
	return hex.EncodeToString(h.Sum(nil)), size - sumLength, err
}

// Unpack checks an archive and unpacks it into a folder that is new or empty. It
// returns the workflow's path. If anything is wrong with the archive it unpacks nothing.
func Unpack(ctx context.Context, archivePath, dir string) (workflow string, err error) {
	if entries, err := os.ReadDir(dir); len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s is already in use; name a new or empty folder", dir)
	}
	file, err := os.Open(archivePath)
	if err != nil {
		return "", err
	}
	defer file.Close()
	archive, err := openArchive(file)
	if err != nil {
		return "", fmt.Errorf("%s is refused: %w", archivePath, err)
	}
	dir, err = filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o777); err != nil {
		return "", err
	}
	staging, err := os.MkdirTemp(filepath.Dir(dir), ".unpacking-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(staging)
	whole := filepath.Join(staging, "whole")
	if err = os.CopyFS(whole, archive); err == nil {
		workflow, err = checkUnpacked(ctx, whole)
	}
	if err != nil {
		return "", fmt.Errorf("%s is refused: %w", archivePath, err)
	}
	return workflow, moveInto(dir, whole)
}

func openArchive(file *os.File) (*zip.Reader, error) {
	sum, end, err := sumArchive(file)
	if err != nil {
		return nil, err
	}
	archive, err := zip.NewReader(file, end+sumLength)
	if err != nil {
		return nil, fmt.Errorf("it is damaged, or is not an archive (%w)", err)
	}
	var total float64
	for _, entry := range archive.File {
		if !fs.ValidPath(entry.Name) || strings.Contains(entry.Name, `\`) || !entry.Mode().IsRegular() {
			return nil, fmt.Errorf("its entry %q is not a plain file inside the folder", entry.Name)
		}
		total += float64(entry.UncompressedSize64) // the reader holds each entry to this
	}
	switch {
	case total > maxArchiveBytes:
		return nil, fmt.Errorf("it unpacks to more than %d GiB", maxArchiveBytes>>30)
	case archive.Comment == archiveComment+sum:
		return archive, nil
	case strings.HasSuffix(archive.Comment, sum):
		return nil, errors.New("it has a newer format; upgrade laseflow")
	}
	return nil, errors.New("its checksum is wrong: it is damaged, or laseflow pack did not make it")
}

// checkUnpacked reads every pinned result, and returns the name of the workflow.
func checkUnpacked(ctx context.Context, dir string) (string, error) {
	listings, _ := fs.Glob(os.DirFS(dir), path.Join(pinsDir("*"), flow.PinsFile))
	if len(listings) != 1 {
		return "", errors.New("it does not hold one workflow's results")
	}
	pins, err := flow.LoadPins(filepath.Join(dir, path.Dir(listings[0])))
	if err != nil {
		return "", err
	}
	for _, pin := range pins.Steps {
		result, err := store.ReadFile(filepath.Join(pins.Dir, store.FileName(pin.Key)))
		if err == nil {
			err = result.Check()
		}
		if err := errors.Join(err, ctx.Err()); err != nil {
			return "", err
		}
	}
	return strings.TrimSuffix(path.Dir(listings[0]), pinsDir("")) + ".yaml", nil
}

// moveInto renames from to dir or, where that exists and may be someone's working directory, what from holds.
func moveInto(dir, from string) error {
	if _, err := os.Stat(dir); err != nil {
		return os.Rename(from, dir)
	}
	entries, err := os.ReadDir(from)
	for _, entry := range entries {
		err = errors.Join(err, os.Rename(filepath.Join(from, entry.Name()), filepath.Join(dir, entry.Name())))
	}
	return err
}
