// Package tabular reads delimited text and Parquet as batches of cells, on all cores.
package tabular

import (
	"context"
	"errors"
	"io"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/ingest/cell"
)

// Limits on a table, all well above real use.
const (
	MaxLineBytes = 1 << 20
	MaxColumns   = 10_000
)

// Content is an open file.
type Content interface {
	io.Reader
	io.ReaderAt
}

// Options say how to open a table.
type Options struct {
	Encoding string
	// Known recognises column names. It tells the header from any title above it.
	Known func(name string) bool
	// Folders is the slash path to the file within its data set. Each name=value in it is a column.
	Folders string
}

// Table is an open table, which can be scanned once.
type Table struct {
	Name   string
	Header []string
	Line   int        // of the header
	Sample [][]string // some first rows of a text table
	Clock  cell.Clock // how its cells are read; set it before scanning
	source source

	meanings map[string]meaning // by column, in Parquet
}

type source interface {
	// next fetches the raw content of a batch, or returns io.EOF.
	next(b *Batch, columns []int) error
	// cut divides that content into cells. It runs concurrently.
	cut(b *Batch) error
}

// Open reads a table's header. The ending of its name tells Parquet and gzip from plain text.
func Open(name string, content Content, size int64, options Options) (*Table, error) {
	t := &Table{Name: name}
	open := t.openText
	if IsParquet(name) {
		open = t.openParquet
	}
	if err := open(content, size, options); err != nil {
		return nil, err
	}
	if t.addPartitions(options.Folders); len(t.Header) > MaxColumns {
		return nil, t.Place().Errorf("there are %d columns, and the limit is %d. Export only those that the study uses", len(t.Header), MaxColumns)
	}
	return t, nil
}

// IsParquet tells a Parquet file by its name.
func IsParquet(name string) bool {
	name = strings.ToLower(name)
	return strings.HasSuffix(name, ".parquet") || strings.HasSuffix(name, ".pq")
}

// Place is where the header is.
func (t *Table) Place() fault.Place { return fault.Place{File: t.Name, Line: t.Line} }

// Batch is some consecutive rows. Its cells are valid only until it has been merged.
type Batch struct {
	Rows  int
	table *Table

	// Text: cell c of row r is data[starts[i] : starts[i+1]−1], where i = r × (columns+1) + c.
	data      []byte
	starts    []uint32
	lines     []int
	firstLine int

	typed []typedColumn // Parquet
}

// Each visits the table's batches one by one. In Parquet only the given columns can be read.
func (t *Table) Each(ctx context.Context, columns []int, visit func(*Batch) error) error {
	for b := (&Batch{table: t}); ; {
		err := ctx.Err()
		if err == nil {
			err = t.source.next(b, columns)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = t.source.cut(b)
		}
		if err == nil {
			err = visit(b)
		}
		if err != nil {
			return err
		}
	}
}

// Scan converts the table's batches on all cores and merges them one at a time, in order.
// Each goroutine has one state, which carries a batch from convert to merge and is then used again.
func Scan[State any](ctx context.Context, t *Table, columns []int, convert, merge func(*Batch, *State) error) error {
	var (
		reading  sync.Mutex
		finished bool
		last     = make(chan error, 1) // gives the outcome of all batches read so far
		group    sync.WaitGroup
	)
	last <- nil
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	for range min(runtime.GOMAXPROCS(0)+1, 8) {
		group.Go(func() {
			for b, state := (&Batch{table: t}), new(State); ; {
				reading.Lock()
				if finished {
					reading.Unlock()
					return
				}
				before, after := last, make(chan error, 1)
				err := ctx.Err()
				if err == nil {
					err = t.source.next(b, columns)
				}
				last, finished = after, err != nil
				reading.Unlock()

				if err == nil {
					err = t.source.cut(b)
				}
				if err == nil {
					err = convert(b, state)
				}
				if earlier := <-before; earlier != nil {
					err = earlier
				} else if err == nil {
					err = merge(b, state)
				}
				if after <- err; err != nil {
					stop()
				}
			}
		})
	}
	group.Wait()
	if err := <-last; !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// Line is the row's line in a text file, or its number from 1 in Parquet.
func (b *Batch) Line(row int) int {
	if b.typed != nil {
		return b.firstLine + row
	}
	return b.lines[row]
}

// Place is where a cell is. A negative column means the whole row.
func (b *Batch) Place(row, column int) fault.Place {
	place := fault.Place{File: b.table.Name, Line: b.Line(row)}
	if column >= 0 {
		place.Column = b.table.Header[column]
	}
	return place
}

// Raw returns a cell as it was written, or nothing for a negative column.
func (b *Batch) Raw(row, column int) []byte {
	if column < 0 {
		return nil
	}
	if b.typed != nil {
		return b.typed[column].text(row)
	}
	i := row*(len(b.table.Header)+1) + column
	return b.data[b.starts[i] : b.starts[i+1]-1]
}

// Text returns a cell without the spaces around it, or nothing if it is missing.
func (b *Batch) Text(row, column int) []byte {
	if text := cell.Trim(b.Raw(row, column)); !cell.IsMissing(text) {
		return text
	}
	return nil
}

// Number reads a cell as a number.
func (b *Batch) Number(row, column int) (float64, cell.Kind) {
	if b.typed != nil && column >= 0 && b.typed[column].kind == numbers {
		if value := b.typed[column].numbers[row]; !math.IsNaN(value) {
			return value, cell.Number
		}
		return math.NaN(), cell.Missing
	}
	return b.table.Clock.Decimal.Parse(b.Raw(row, column))
}

// Time reads a cell as a time.
func (b *Batch) Time(row, column int) (cell.Time, error) {
	var (
		t   cell.Time
		err error
	)
	if b.typed != nil && column >= 0 && b.typed[column].kind != texts {
		t, err = b.typed[column].time(row, &b.table.Clock)
	} else {
		t, err = b.table.Clock.Parse(b.Raw(row, column))
	}
	if err != nil {
		return t, b.Place(row, column).Errorf("%s %v", b.Quote(row, column), err)
	}
	return t, nil
}

// LacksOffset reports whether a cell that Time read as a date is only a wall clock's reading.
func (b *Batch) LacksOffset(row, column int) bool {
	if b.typed != nil && b.typed[column].kind != texts {
		return b.typed[column].kind != instants
	}
	clock := b.table.Clock
	clock.Zone = nil
	t, err := clock.Parse(b.Raw(row, column))
	return err == nil && t.Axis == cell.Wall
}

// IsFlaggedUTC reports whether a column is of Parquet's timestamps, and names no other zone than UTC.
func (b *Batch) IsFlaggedUTC(column int) bool {
	zone := strings.ToUpper(b.table.meanings[b.table.Header[column]].zone)
	return b.typed != nil && b.typed[column].kind == instants && slices.Contains([]string{"", "UTC", "GMT", "Z", "+00:00"}, strings.TrimPrefix(zone, "ETC/"))
}

// Grain says whether a time may be no more than a date.
type Grain uint8

// The grains of a time.
const (
	Timed    Grain = iota
	Midnight       // written with its 00:00
	BareDate
)

// Grain judges the cell that Time read as t.
func (b *Batch) Grain(row, column int, t cell.Time) Grain {
	switch {
	case !b.table.Clock.IsMidnight(t):
		return Timed
	case b.typed != nil && b.typed[column].kind == dates || cell.IsBareDate(b.Raw(row, column)):
		return BareDate
	}
	return Midnight
}

// Quote shows a cell in a message.
func (b *Batch) Quote(row, column int) string {
	const longest = 60
	text := b.Raw(row, column)
	if len(text) > longest {
		return strconv.Quote(string(text[:longest]) + "…")
	}
	return strconv.Quote(string(text))
}

// Row is a row of a text table.
type Row struct {
	data   []byte
	starts []uint32
	Mark   byte // the decimal one
}

// Row is the quick way to many cells of one row. It reports false for Parquet.
func (b *Batch) Row(row int) (Row, bool) {
	if b.typed != nil {
		return Row{}, false
	}
	width := len(b.table.Header) + 1
	return Row{b.data, b.starts[row*width:][:width], b.table.Clock.Decimal.Mark()}, true
}

// Raw returns a cell as it was written.
func (r *Row) Raw(column int) []byte { return r.data[r.starts[column] : r.starts[column+1]-1] }

// IsEmpty is a quick test for the commonest missing cells. Others show when they are read.
func (r *Row) IsEmpty(column int) bool { return r.starts[column+1]-r.starts[column] == 1 }
