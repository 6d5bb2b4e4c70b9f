package tabular

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/ingest/cell"
)

const batchCells = 1 << 16

// columnKind is how a batch holds a Parquet column.
type columnKind uint8

const (
	texts   columnKind = iota
	numbers            // floats, flags and decimals
	wholes             // integers, which as ids may be too long for a float
	durations
	dates
	wallTimes
	instants
)

const null = math.MinInt64

type typedColumn struct {
	kind    columnKind
	numbers []float64
	wholes  []int64 // also times, in microseconds
	data    []byte
	ends    []uint32
}

func (c *typedColumn) text(row int) []byte {
	switch c.kind {
	case texts, wholes:
		return c.data[c.ends[row]:c.ends[row+1]]
	case numbers:
		if !math.IsNaN(c.numbers[row]) {
			return strconv.AppendFloat(nil, c.numbers[row], 'f', -1, 64)
		}
	case durations:
		if c.wholes[row] != null {
			return strconv.AppendFloat(nil, float64(c.wholes[row])/float64(cell.Hour), 'f', -1, 64)
		}
	default:
		if c.wholes[row] != null {
			return time.UnixMicro(c.wholes[row]).UTC().AppendFormat(nil, time.DateTime)
		}
	}
	return nil
}

func (c *typedColumn) time(row int, clock *cell.Clock) (cell.Time, error) {
	switch {
	case c.kind == numbers && !math.IsNaN(c.numbers[row]):
		return clock.Count(c.numbers[row])
	case c.kind == numbers || c.wholes[row] == null:
		return cell.Time{}, nil
	case c.kind == wholes:
		return clock.Count(float64(c.wholes[row]))
	case c.wholes[row] > 1<<58 || c.wholes[row] < -1<<58:
		return cell.Time{}, cell.ErrTime
	case c.kind == durations:
		return cell.Time{Micros: c.wholes[row], Axis: cell.Elapsed}, nil
	case c.kind != instants:
		return clock.Local(c.wholes[row]), nil
	}
	return cell.Time{Micros: c.wholes[row], Axis: cell.Zoned}, nil
}

// spell writes out a column of integers. Ids come in runs, so a repeat is copied.
func (c *typedColumn) spell() {
	for row, value := range c.wholes {
		if row > 0 && value == c.wholes[row-1] {
			c.data = append(c.data, c.data[c.ends[row-1]:c.ends[row]]...)
		} else if value != null {
			c.data = strconv.AppendInt(c.data, value, 10)
		}
		c.ends = append(c.ends, uint32(len(c.data)))
	}
}

// columnar is a Parquet file, read a few rows of each wanted column at a time.
type columnar struct {
	table   *Table
	guard   *Guard
	file    *parquet.File
	leaves  []parquet.LeafColumn
	group   int   // row groups opened
	left    int64 // rows of the current one
	row     int
	readers map[int]parquet.ColumnChunkValueReader
	values  []parquet.Value
}

func (t *Table) openParquet(content Content, size int64, _ Options) (err error) {
	s := &columnar{table: t, guard: &Guard{Name: t.Name, Content: content}}
	defer s.survive(&err)
	s.file, err = parquet.OpenFile(s.guard, size, parquet.SkipBloomFilters(true), parquet.SkipPageIndex(true), parquet.ReadBufferSize(blockBytes))
	if err != nil {
		return s.guard.Explain(err)
	}
	if t.meanings, err = meaningsOf(s.file); err != nil {
		return s.guard.Explain(err)
	}
	for _, path := range s.file.Schema().Columns() {
		if leaf, ok := s.file.Schema().Lookup(path...); ok && leaf.MaxRepetitionLevel == 0 {
			s.leaves, t.Header = append(s.leaves, leaf), append(t.Header, strings.ToValidUTF8(strings.Join(path, "."), "\ufffd"))
		}
	}
	t.source, t.Clock.Decimal = s, cell.Point
	return nil
}

// survive reports a damaged file, on which the library may panic.
func (s *columnar) survive(err *error) {
	if cause := recover(); cause != nil {
		*err = s.guard.Explain(fmt.Errorf("%v", cause))
	}
}

func (s *columnar) next(b *Batch, columns []int) (err error) {
	defer s.survive(&err)
	for s.left <= 0 {
		for _, reader := range s.readers {
			_ = reader.Close() // only returns buffers to a pool
		}
		s.readers = map[int]parquet.ColumnChunkValueReader{}
		if s.group == len(s.file.RowGroups()) {
			return io.EOF
		}
		group := s.file.RowGroups()[s.group]
		s.group, s.left = s.group+1, group.NumRows()
		for _, column := range columns {
			if column >= 0 && s.readers[column] == nil {
				if err := s.checkPrecision(column); err != nil {
					return err
				}
				s.readers[column] = parquet.NewColumnChunkValueReader(group.ColumnChunks()[s.leaves[column].ColumnIndex])
			}
		}
	}
	if b.typed == nil {
		b.typed = make([]typedColumn, len(s.table.Header))
	}
	b.Rows, b.firstLine = int(min(s.left, int64(batchCells/max(len(s.readers), 1)))), s.row+1
	s.row, s.left = s.row+b.Rows, s.left-int64(b.Rows)
	for column, reader := range s.readers {
		if err := s.readColumn(&b.typed[column], reader, column, b.Rows); err != nil {
			return s.guard.Explain(err)
		}
	}
	return nil
}

// checkPrecision refuses 16-bit floats, which move a value across a score's edge: 38.1 is 38.09.
func (s *columnar) checkPrecision(column int) error {
	name := s.table.Header[column]
	if s.leaves[column].Node.Type().Kind() == parquet.FixedLenByteArray && slices.ContainsFunc(s.file.Metadata().Schema, func(element format.SchemaElement) bool {
		_, isHalf := element.LogicalType.Value.(*format.Float16Type)
		return isHalf && element.Name == name
	}) {
		return fault.Place{File: s.table.Name, Column: name}.Errorf("the column is Float16, which keeps only three digits. Export it from the source as Float32 or Float64")
	}
	return nil
}

func (s *columnar) readColumn(c *typedColumn, reader parquet.ValueReader, column, rows int) error {
	*c = typedColumn{numbers: c.numbers[:0], wholes: c.wholes[:0], data: c.data[:0], ends: append(c.ends[:0], 0)}
	if s.values == nil {
		s.values = make([]parquet.Value, 1024)
	}
	for add := c.adder(s.leaves[column].Node.Type(), s.table.meanings[s.table.Header[column]]); rows > 0; {
		n, err := reader.ReadValues(s.values[:min(rows, len(s.values))])
		for _, value := range s.values[:n] {
			add(value)
		}
		if rows -= n; errors.Is(err, io.EOF) && rows > 0 {
			return io.ErrUnexpectedEOF
		} else if err != nil && rows > 0 {
			return err
		}
	}
	return nil
}

func (s *columnar) cut(b *Batch) error {
	for i := range b.typed {
		if b.typed[i].kind == wholes {
			b.typed[i].spell()
		}
	}
	return nil
}

func annotationOf(t parquet.Type) format.LogicalTypeValue {
	if t.LogicalType() == nil {
		return nil
	}
	return t.LogicalType().Value
}

func lengthOf(unit format.TimeUnit) time.Duration {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return time.Millisecond
	case *format.NanoSeconds:
		return time.Nanosecond
	}
	return time.Microsecond
}

// adder sets the column's kind for a Parquet type, and returns what appends a value to it.
func (c *typedColumn) adder(t parquet.Type, m meaning) func(parquet.Value) {
	if m.unit != 0 && t.Kind() == parquet.Int64 {
		return c.timeAdder(durations, m.unit)
	}
	switch logical := annotationOf(t).(type) {
	case *format.TimestampType:
		if logical.IsAdjustedToUTC {
			return c.timeAdder(instants, lengthOf(logical.Unit))
		}
		return c.timeAdder(wallTimes, lengthOf(logical.Unit))
	case *format.IntType:
		if !logical.IsSigned {
			return c.unsignedAdder(t.Kind())
		}
	case *format.DateType:
		return c.wholeAdder(dates, func(v parquet.Value) int64 { return int64(v.Int32()) * 24 * cell.Hour })
	case *format.DecimalType:
		return c.numberAdder(func(v parquet.Value) float64 { return unscaled(v) / math.Pow10(int(logical.Scale)) })
	}
	switch t.Kind() {
	case parquet.Boolean:
		return c.numberAdder(func(v parquet.Value) float64 { return float64(v.Byte()) })
	case parquet.Float:
		return c.numberAdder(func(v parquet.Value) float64 { return cell.Widen(v.Float()) })
	case parquet.Double:
		return c.numberAdder(parquet.Value.Double)
	case parquet.Int32:
		return c.wholeAdder(wholes, func(v parquet.Value) int64 { return int64(v.Int32()) })
	case parquet.Int64:
		return c.wholeAdder(wholes, parquet.Value.Int64)
	case parquet.Int96:
		return c.wholeAdder(wallTimes, sparkTime)
	default:
		return func(v parquet.Value) {
			c.data = append(c.data, v.ByteArray()...)
			c.ends = append(c.ends, uint32(len(c.data)))
		}
	}
}

func (c *typedColumn) numberAdder(read func(parquet.Value) float64) func(parquet.Value) {
	c.kind = numbers
	return func(v parquet.Value) {
		number := math.NaN()
		if !v.IsNull() {
			number = read(v)
		}
		c.numbers = append(c.numbers, number)
	}
}

func (c *typedColumn) wholeAdder(kind columnKind, read func(parquet.Value) int64) func(parquet.Value) {
	c.kind = kind
	return func(v parquet.Value) {
		whole := int64(null)
		if !v.IsNull() {
			whole = read(v)
		}
		c.wholes = append(c.wholes, whole)
	}
}

func (c *typedColumn) timeAdder(kind columnKind, unit time.Duration) func(parquet.Value) {
	times, over := int64(max(1, unit/time.Microsecond)), int64(max(1, time.Microsecond/unit))
	return c.wholeAdder(kind, func(v parquet.Value) int64 { return v.Int64() * times / over })
}

// unsignedAdder keeps 64 bits as text, since a hashed id needs them all.
func (c *typedColumn) unsignedAdder(kind parquet.Kind) func(parquet.Value) {
	if kind == parquet.Int32 {
		return c.wholeAdder(wholes, func(v parquet.Value) int64 { return int64(v.Uint32()) })
	}
	return func(v parquet.Value) {
		if !v.IsNull() {
			c.data = strconv.AppendUint(c.data, v.Uint64(), 10)
		}
		c.ends = append(c.ends, uint32(len(c.data)))
	}
}

// sparkTime reads the old timestamp: nanoseconds of the day, then a Julian day.
func sparkTime(v parquet.Value) int64 {
	const julian1970 = 2440588
	words := v.Int96()
	return (int64(words[2])-julian1970)*24*cell.Hour + (int64(words[1])<<32|int64(words[0]))/1000
}

// unscaled is a decimal's digits, which bytes hold in big-endian two's complement.
func unscaled(v parquet.Value) float64 {
	switch v.Kind() {
	case parquet.Int32:
		return float64(v.Int32())
	case parquet.Int64:
		return float64(v.Int64())
	default:
	}
	raw := v.ByteArray()
	digits := new(big.Int).SetBytes(raw)
	if len(raw) > 0 && raw[0] >= 0x80 {
		digits.Sub(digits, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
	}
	value, _ := digits.Float64()
	return value
}
