package blob

import (
	"io"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
)

// cachedBlocks is enough for a Parquet reader's columns to be read side by side.
const cachedBlocks = 48

// blocks is a file that is fetched, and checked, in pieces of one size.
type blocks struct {
	size, blockSize int64
	ahead           int64 // how many blocks to fetch early for a reader that goes straight on
	fetch           func(offset int64, length int) ([]byte, error)
	close           func() error
}

type content struct {
	*io.SectionReader
	*blockCache
}

func newContent(from blocks) Content {
	recent, _ := lru.New[int64, func() ([]byte, error)](cachedBlocks) // fails only for a size of 0
	cache := &blockCache{blocks: from, recent: recent}
	return content{io.NewSectionReader(cache, 0, from.size), cache}
}

func (c content) ReadAt(p []byte, offset int64) (int, error) {
	return c.SectionReader.ReadAt(p, offset)
}

// blockCache turns the many small reads of a zip or Parquet reader into few large ones.
type blockCache struct {
	blocks
	recent *lru.Cache[int64, func() ([]byte, error)]
}

// ReadAt is called only for ranges inside the file.
func (c *blockCache) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		at := offset + int64(n)
		block, err := c.block(at / c.blockSize)
		if err != nil {
			return n, err
		}
		n += copy(p[n:], block[at%c.blockSize:])
	}
	return n, nil
}

func (c *blockCache) block(index int64) ([]byte, error) {
	load, known := c.recent.Get(index)
	if !known {
		load, _ = c.loader(index)
	}
	if c.ahead > 0 && c.recent.Contains(index-1) {
		for next := index + 1; next <= index+c.ahead && next*c.blockSize < c.size; next++ {
			if c.recent.Contains(next) {
				continue
			}
			if early, isNew := c.loader(next); isNew {
				go func() { _, _ = early() }() // whoever needs the block gets its error
			}
		}
	}
	return load()
}

// loader returns the one function that fetches a block for all who want it.
func (c *blockCache) loader(index int64) (load func() ([]byte, error), isNew bool) {
	offset := index * c.blockSize
	load = sync.OnceValues(func() ([]byte, error) { return c.fetch(offset, int(min(c.blockSize, c.size-offset))) })
	if earlier, known, _ := c.recent.PeekOrAdd(index, load); known {
		return earlier, false
	}
	return load, true
}

func (c *blockCache) Close() error {
	c.recent.Purge()
	return c.close()
}
