package archive

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/zip"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/parallel"
)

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
	if err = extract(ctx, archive, whole); err == nil {
		workflow, err = checkUnpacked(ctx, whole)
	}
	if err != nil {
		return "", fmt.Errorf("%s is refused: %w", archivePath, err)
	}
	return workflow, moveInto(dir, whole)
}

func openArchive(file *os.File) (*zip.Reader, error) {
	hash, end, err := hashArchive(file)
	if err != nil {
		return nil, err
	}
	sum := hex.EncodeToString(hash.Sum(nil))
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

// extract writes the entries of an archive that openArchive has passed, on every core.
func extract(ctx context.Context, archive *zip.Reader, dir string) error {
	return parallel.For(ctx, len(archive.File), func(i int) error {
		path := filepath.Join(dir, archive.File[i].Name)
		entry, err := archive.File[i].Open()
		if err != nil {
			return err
		}
		defer entry.Close()
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666|archive.File[i].Mode()&0o111)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, entry)
		return errors.Join(err, file.Close())
	})
}

// checkUnpacked reads every pinned result, and returns the name of the workflow.
func checkUnpacked(ctx context.Context, dir string) (string, error) {
	listings, _ := fs.Glob(os.DirFS(dir), path.Join(flow.PinsDir("*"), flow.PinsFile))
	if len(listings) != 1 {
		return "", errors.New("it does not hold one workflow's results")
	}
	pins, err := flow.LoadPins(filepath.Join(dir, path.Dir(listings[0])))
	if err != nil {
		return "", err
	}
	if err := parallel.For(ctx, len(pins.Steps), pins.Check); err != nil {
		return "", err
	}
	if err := pins.NoteUnpacked(ctx); err != nil {
		return "", err
	}
	return strings.TrimSuffix(path.Dir(listings[0]), flow.PinsDir("")) + ".yaml", nil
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
