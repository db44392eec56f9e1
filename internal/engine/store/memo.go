package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/laseflow/laseflow/internal/parallel"
)

// Memo returns what compute gave before for the same question, or calls it.
// An answer carries its own checksum, so one that is torn or damaged is only a miss.
func (s *Store) Memo(question string, compute func() ([]byte, error)) ([]byte, error) {
	path := s.path(memos, Sum([]byte(question)))
	if saved, err := os.ReadFile(path); err == nil {
		if check, answer, _ := bytes.Cut(saved, []byte("\n")); string(check) == Sum(append([]byte(question), answer...)) {
			return answer, nil
		}
	}
	answer, err := compute()
	if err == nil && s.writable {
		_ = os.WriteFile(path, fmt.Appendf(nil, "%s\n%s", Sum(append([]byte(question), answer...)), answer), 0o666)
	}
	return answer, err
}

// Stamp changes whenever a file is written. It holds the time of the last status
// change, which, unlike the modification time, no program can set back.
type Stamp struct {
	Device, Inode     uint64
	Size              int64
	Modified, Changed int64 // ns
}

// StampOf returns the stamp of the file at path.
func StampOf(path string) (Stamp, error) {
	var s unix.Stat_t
	if err := unix.Stat(path, &s); err != nil {
		return Stamp{}, &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	return Stamp{uint64(s.Dev), s.Ino, s.Size, s.Mtim.Nano(), s.Ctim.Nano()}, nil //nolint:unconvert // Dev is narrower on some systems
}

// settles is when the file system's clock has moved past the stamp, so that a further write must change it.
func (s Stamp) settles() time.Time {
	tick := 20 * time.Millisecond
	if s.Changed%int64(10*time.Millisecond) == 0 { // a clock of whole seconds, or FAT's two
		tick = 2 * time.Second
	}
	return time.Unix(0, s.Changed).Add(tick)
}

// Snapshot is the content of some files at one moment.
type Snapshot struct {
	Sum    string // of their contents, in order
	stamps []Stamp
}

// Same reports whether the files were left alone between two snapshots. A file
// that was edited and then put back was not.
func (s Snapshot) Same(later Snapshot) bool {
	return s.Sum == later.Sum && slices.Equal(s.stamps, later.stamps)
}

// Snapshot hashes files. One file has the hash that sha256sum prints, and several the hash of those.
func (s *Store) Snapshot(ctx context.Context, paths []string) (Snapshot, error) {
	sums, stamps, err := s.hash(ctx, paths)
	if len(paths) == 1 {
		return Snapshot{sums, stamps}, err
	}
	return Snapshot{Sum([]byte(sums)), stamps}, err
}

// Sums gives each file the hash that sha256sum prints.
func (s *Store) Sums(ctx context.Context, paths []string) ([]string, error) {
	const length = 2 * sha256.Size
	joined, _, err := s.hash(ctx, paths)
	if err != nil {
		return nil, err
	}
	sums := make([]string, len(paths))
	for i := range sums {
		sums[i] = joined[i*length : (i+1)*length]
	}
	return sums, nil
}

// hash gives the files' hashes, one after another. Large files are read again only when a stamp has changed.
func (s *Store) hash(ctx context.Context, paths []string) (sums string, stamps []Stamp, err error) {
	const alwaysRead, perFile = 4 << 20, 16 << 10 // bytes, and the cost of opening a file in the same measure
	stamps = make([]Stamp, len(paths))
	err = parallel.For(ctx, len(paths), func(i int) (err error) {
		stamps[i], err = StampOf(paths[i])
		return err
	})
	if err != nil {
		return "", nil, err
	}
	var cost int64
	var wait time.Duration
	for _, stamp := range stamps {
		cost += stamp.Size + perFile
		wait = max(wait, time.Until(stamp.settles()))
	}
	time.Sleep(min(wait, 2*time.Second)) // longer only where a server's clock is ahead of ours
	read := func() ([]byte, error) { return hashFiles(ctx, paths, min(cost, 256<<10)) }
	var content []byte
	if cost <= alwaysRead {
		content, err = read()
	} else {
		content, err = s.Memo(Sum(fmt.Append(nil, "sums ", stamps)), read)
	}
	return string(content), stamps, err
}

func hashFiles(ctx context.Context, paths []string, bufferBytes int64) ([]byte, error) {
	sums := make([][]byte, len(paths))
	err := parallel.With(ctx, len(paths), func() []byte { return make([]byte, bufferBytes) }, func(buffer []byte, i int) error {
		file, err := os.Open(paths[i])
		if err != nil {
			return err
		}
		defer file.Close()
		h := sha256.New()
		_, err = io.CopyBuffer(h, struct{ io.Reader }{file}, buffer) // hides WriteTo, which would allocate
		sums[i] = []byte(sumOf(h).String())
		return err
	})
	return bytes.Join(sums, nil), err
}
