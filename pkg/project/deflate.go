package project

import (
	"bytes"
	"context"
	"io"
	"runtime"

	"github.com/klauspost/compress/flate"

	"github.com/laseflow/laseflow/internal/parallel"
)

const blockBytes = 1 << 20

// deflater compresses one entry of an archive after another, on every core. Each block
// of an entry is compressed alone and ends on a byte, so that they join into one stream.
type deflater struct {
	ctx     context.Context
	to      io.Writer
	pending []byte
	packers []packer // one for each block that is pending at once
}

type packer struct {
	*flate.Writer
	packed bytes.Buffer
}

func newDeflater(ctx context.Context) *deflater {
	blocks := 4 * runtime.GOMAXPROCS(0)
	return &deflater{ctx: ctx, pending: make([]byte, 0, blocks*blockBytes), packers: make([]packer, blocks)}
}

// start is a zip.Compressor.
func (d *deflater) start(to io.Writer) (io.WriteCloser, error) {
	d.to = to
	return d, nil
}

func (d *deflater) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		if len(d.pending) == cap(d.pending) {
			if err := d.pack(false); err != nil {
				return 0, err
			}
		}
		n := min(len(rest), cap(d.pending)-len(d.pending))
		d.pending, rest = append(d.pending, rest[:n]...), rest[n:]
	}
	return len(data), nil
}

// Close ends the entry.
func (d *deflater) Close() error { return d.pack(true) }

func (d *deflater) pack(last bool) error {
	blocks := max(1, (len(d.pending)+blockBytes-1)/blockBytes)
	err := parallel.For(d.ctx, blocks, func(i int) error {
		p := &d.packers[i]
		if p.Writer == nil {
			p.Writer, _ = flate.NewWriter(nil, flate.BestSpeed) // only a wrong level fails
		}
		p.packed.Reset()
		p.Reset(&p.packed)
		_, _ = p.Write(d.pending[i*blockBytes : min((i+1)*blockBytes, len(d.pending))]) // a buffer cannot fail
		if last && i == blocks-1 {
			return p.Close()
		}
		return p.Flush()
	})
	for i := 0; i < blocks && err == nil; i++ {
		_, err = d.packers[i].packed.WriteTo(d.to)
	}
	d.pending = d.pending[:0]
	return err
}
