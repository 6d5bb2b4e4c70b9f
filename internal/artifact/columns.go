package artifact

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress/lz4"
)

// Columns is a table of numbers, stored as Parquet with NaN for missing.
type Columns[T float32 | float64] struct {
	Names  []string
	Values [][]T
}

const (
	orderMetadata = "forewarn.columns" // Parquet's schema sorts them by name
	sealMetadata  = "forewarn.seal"

	valuesPerPage        = 1 << 14
	footerBytesPerColumn = 1024 // more than enough, so that the file's buffer grows once
)

// Sealed makes room for the store's checksum in a Parquet file that is written elsewhere.
func Sealed() parquet.WriterOption { return parquet.KeyValueMetadata(sealMetadata, blankSeal) }

// A table is read more often than it is written, and LZ4 reads twice as fast as Snappy.
var codec = &lz4.Codec{Level: lz4.Fastest}

// tappedType hands out the buffer that a writer makes for a column. Filling that directly is three
// times as fast as the writer's own way in, which wraps each number in a parquet.Value.
type tappedType struct {
	parquet.Type
	buffer parquet.ColumnBuffer
}

func (t *tappedType) NewColumnBuffer(column, _ int) parquet.ColumnBuffer {
	t.buffer = t.Type.NewColumnBuffer(column, 0)
	return t.buffer
}

// Encode writes the table as Parquet.
func (c *Columns[T]) Encode() ([]byte, error) {
	order, err := json.Marshal(c.Names)
	if err != nil {
		return nil, err
	}
	leaf := &tappedType{Type: parquet.DoubleType}
	if _, single := any(c.Values).([][]float32); single {
		leaf.Type = parquet.FloatType
	}
	group := parquet.Group{}
	if len(c.Names) == 0 {
		group["none"] = parquet.Leaf(leaf) // Parquet has no table without columns
	}
	options := []parquet.WriterOption{
		parquet.Compression(codec), parquet.DataPageStatistics(false), parquet.WriteBufferSize(0),
		parquet.KeyValueMetadata(orderMetadata, string(order)), Sealed(),
	}
	for _, name := range c.Names {
		group[name], options = parquet.Leaf(leaf), append(options, parquet.SkipPageBounds(name))
	}
	schema := parquet.NewSchema("hours", group)
	var file bytes.Buffer
	writer := parquet.NewWriter(&file, append(options, schema)...)
	for i, name := range c.Names {
		column, _ := schema.Lookup(name)
		if err := writeColumn(writer.ColumnWriters()[column.ColumnIndex], leaf, c.Values[i]); err != nil {
			return nil, err
		}
	}
	file.Grow(int(writer.Size()) + footerBytesPerColumn*(len(c.Names)+1))
	err = writer.Close()
	return file.Bytes(), err
}

func writeColumn[T float32 | float64](writer *parquet.ColumnWriter, leaf *tappedType, values []T) error {
	_, err := writer.WriteRowValues(nil) // makes the buffer
	for page := range slices.Chunk(values, valuesPerPage) {
		switch page := any(page).(type) {
		case []float32:
			_, err = leaf.buffer.(parquet.FloatWriter).WriteFloats(page)
		case []float64:
			_, err = leaf.buffer.(parquet.DoubleWriter).WriteDoubles(page)
		}
		if err = errors.Join(err, writer.Flush()); err != nil {
			break
		}
	}
	return err
}

// Load reads a table into c's memory.
func (c *Columns[T]) Load(ctx context.Context, store *Store, key Key) error {
	data, err := store.Get(ctx, key)
	if err != nil {
		return err
	}
	if err := c.decode(data); err != nil {
		return fmt.Errorf("reading %s: %w", key, err)
	}
	return nil
}

func (c *Columns[T]) decode(data []byte) error {
	file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return err
	}
	order, _ := file.Lookup(orderMetadata)
	c.Names = nil
	if err := json.Unmarshal([]byte(order), &c.Names); err != nil {
		return err
	}
	c.Values = slices.Grow(c.Values[:0], len(c.Names))[:len(c.Names)]
	for i, name := range c.Names {
		column, _ := file.Schema().Lookup(name)
		values := slices.Grow(c.Values[i][:0], int(file.NumRows()))
		for _, group := range file.RowGroups() {
			if values, err = appendChunk(values, group.ColumnChunks()[column.ColumnIndex]); err != nil {
				return err
			}
		}
		c.Values[i] = values
	}
	return nil
}

func appendChunk[T float32 | float64](values []T, chunk parquet.ColumnChunk) (_ []T, err error) {
	pages := chunk.Pages()
	defer func() { err = errors.Join(err, pages.Close()) }()
	for {
		page, err := pages.ReadPage()
		if errors.Is(err, io.EOF) {
			return values, nil
		} else if err != nil {
			return nil, err
		}
		data := page.Data()
		switch values := any(&values).(type) {
		case *[]float32:
			*values = append(*values, data.Float()...)
		case *[]float64:
			*values = append(*values, data.Double()...)
		}
		parquet.Release(page)
	}
}
