package tabular

import (
	"bufio"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"

	"github.com/forewarn/forewarn/internal/fault"
)

// A file may unpack to MaxExpansion times its size, and always to freeBytes. ICU data gives about 10.
const (
	MaxExpansion = 200
	freeBytes    = 64 << 20
)

// Guard reads a file for a decoder, and tells the decoder's errors, which are the file's fault,
// from those of the storage, which may be worth another try.
type Guard struct {
	Name    string
	Content Content
	failure error
}

func (g *Guard) Read(p []byte) (int, error) { return g.note(g.Content.Read(p)) }

// ReadAt implements io.ReaderAt.
func (g *Guard) ReadAt(p []byte, at int64) (int, error) { return g.note(g.Content.ReadAt(p, at)) }

func (g *Guard) note(n int, err error) (int, error) {
	if err != nil && !errors.Is(err, io.EOF) {
		g.failure = err
	}
	return n, err
}

// Explain turns a decoder's error into the one to report.
func (g *Guard) Explain(err error) error {
	switch {
	case err == nil || fault.IsInput(err):
		return err
	case g.failure != nil:
		return g.failure
	}
	return fault.Place{File: g.Name}.Errorf("the file is cut off, damaged or not what its name says (%v). Copy or export it again", err)
}

// Gunzip unpacks the file, which has the given size.
func (g *Guard) Gunzip(size int64) (io.Reader, error) {
	unpacked, err := gzip.NewReader(bufio.NewReaderSize(g, blockBytes))
	if err != nil {
		return nil, g.Explain(err)
	}
	return &bounded{unpacked, g.Budget(size)}, nil
}

// Budget is how much a packed file may still unpack to.
type Budget struct {
	name string
	left int64
}

// Budget starts the budget of the file, which has the given size.
func (g *Guard) Budget(size int64) *Budget { return &Budget{g.Name, max(freeBytes, MaxExpansion*size)} }

// Spend counts unpacked bytes.
func (b *Budget) Spend(bytes int64) error {
	if b.left -= bytes; b.left < 0 {
		return fault.Place{File: b.name}.Errorf("the file unpacks to more than the limit of %d times its size. If it is real data, unpack it yourself", MaxExpansion)
	}
	return nil
}

type bounded struct {
	io.Reader
	budget *Budget
}

func (b *bounded) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if over := b.budget.Spend(int64(n)); over != nil {
		return n, over
	}
	return n, err
}
