package tabular

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/ingest/cell"
)

const blockBytes = 256 << 10

// text is a delimited file, read in blocks of whole rows.
type text struct {
	table     *Table
	guard     *Guard
	reader    io.Reader
	block     int
	width     int // of the header
	delimiter byte
	newline   byte
	header    []byte // the header's line, which files joined end to end repeat
	pending   []byte // read but not yet in a batch
	line      int    // where pending begins
	ended     bool
}

func (t *Table) openText(content Content, size int64, options Options) error {
	s := &text{table: t, guard: &Guard{Name: t.Name, Content: content}, block: int(min(blockBytes, 4*size+64)), newline: '\n', line: 1}
	s.reader = bufio.NewReaderSize(s.guard, s.block)
	if strings.HasSuffix(strings.ToLower(t.Name), ".gz") && size > 0 {
		var err error
		if s.reader, err = s.guard.Gunzip(size); err != nil {
			return err
		}
		s.block = blockBytes
	}
	var decoder transform.Transformer = transform.Nop
	if encoding, err := htmlindex.Get(options.Encoding); err == nil {
		decoder = encoding.NewDecoder()
	}
	s.reader = transform.NewReader(s.reader, unicode.BOMOverride(decoder))
	t.source = s
	for !s.ended && len(s.pending) <= MaxLineBytes && bytes.Count(s.pending, []byte("\n")) < sampleLines {
		if err := s.fill(); err != nil {
			return err
		}
	}
	if bytes.Count(s.pending, []byte("\r")) > 1 && !bytes.Contains(s.pending[:len(s.pending)-1], []byte("\n")) {
		s.newline = '\r'
		s.unifyNewlines(s.pending)
	}
	return s.readHeader(options.Known)
}

func (s *text) fill() error {
	s.pending = slices.Grow(s.pending, s.block)
	fresh := s.pending[len(s.pending):][:s.block]
	n := 0
	for n < len(fresh) && !s.ended {
		count, err := s.reader.Read(fresh[n:])
		if n += count; errors.Is(err, io.EOF) {
			s.ended = true
		} else if err != nil {
			return s.guard.Explain(err)
		}
	}
	s.unifyNewlines(fresh[:n])
	s.pending = s.pending[:len(s.pending)+n]
	if s.ended && !bytes.HasSuffix(s.pending, []byte("\n")) {
		s.pending = append(s.pending, '\n')
	}
	return nil
}

func (s *text) unifyNewlines(data []byte) {
	if s.newline != '\n' {
		copy(data, bytes.ReplaceAll(data, []byte{s.newline}, []byte("\n")))
	}
}

func (s *text) next(b *Batch, _ []int) error {
	for {
		if !s.ended && len(s.pending) < s.block {
			if err := s.fill(); err != nil {
				return err
			}
		}
		if end := wholeRows(s.pending, s.delimiter); end > 0 {
			b.data, s.pending = s.pending[:end], append(b.data[:0], s.pending[end:]...)
			b.firstLine = s.line
			s.line += bytes.Count(b.data, []byte("\n"))
			return nil
		}
		switch place := (fault.Place{File: s.table.Name, Line: s.line}); {
		case len(s.pending) > MaxLineBytes:
			return lineTooLong(place)
		case s.ended && len(s.pending) == 0:
			return io.EOF
		case s.ended:
			return place.Errorf("a quoted cell begins in this row and never ends. Close the quote, or export the file again if it is cut off")
		}
		if err := s.fill(); err != nil {
			return err
		}
	}
}

func lineTooLong(place fault.Place) error {
	return place.Errorf("the line is longer than the limit of %d bytes, or a quote in it is never closed. Check that this is a table", MaxLineBytes)
}

// wholeRows returns the length of the rows that end within data. A line break in quotes ends none.
func wholeRows(data []byte, delimiter byte) int {
	end := 0
	for at := 0; ; {
		quote := bytes.IndexByte(data[at:], '"')
		if quote < 0 {
			quote = len(data) - at
		}
		if newline := bytes.LastIndexByte(data[at:at+quote], '\n'); newline >= 0 {
			end = at + newline + 1
		}
		if at += quote; at == len(data) {
			return end
		}
		if at > 0 && data[at-1] != delimiter && data[at-1] != '\n' {
			at++ // inches, not a quoted cell
		} else if at = afterQuoted(data, at+1, delimiter); at < 0 {
			return end
		}
	}
}

// afterQuoted finds the end of a quoted cell as encoding/csv does with LazyQuotes, or returns −1.
func afterQuoted(data []byte, at int, delimiter byte) int {
	for {
		quote := bytes.IndexByte(data[at:], '"')
		if at += quote + 1; quote < 0 || at == len(data) {
			return -1
		}
		switch next := data[at]; {
		case next == '"':
			at++
		case next == delimiter || next == '\n' || bytes.HasPrefix(data[at:], []byte("\r\n")):
			return at
		}
	}
}

func newCSV(data []byte, delimiter byte) *csv.Reader {
	reader := csv.NewReader(bytes.NewReader(data))
	reader.Comma, reader.LazyQuotes, reader.FieldsPerRecord = rune(delimiter), true, -1
	return reader
}

func (s *text) cut(b *Batch) error {
	b.Rows, b.starts, b.lines = 0, b.starts[:0], b.lines[:0]
	if bytes.IndexByte(b.data, '"') >= 0 {
		return s.cutQuoted(b)
	}
	for at, line := 0, b.firstLine; at < len(b.data); line++ {
		length := bytes.IndexByte(b.data[at:], '\n')
		row := bytes.TrimSuffix(b.data[at:at+length], []byte("\r"))
		first := len(b.starts)
		b.starts = appendStarts(b.starts, row, uint32(at), s.delimiter)
		if err := s.accept(b, first, line); err != nil {
			return err
		}
		at += length + 1
	}
	return nil
}

// appendStarts adds where each cell of a row without quotes starts, and where one more would.
func appendStarts(starts []uint32, row []byte, at uint32, delimiter byte) []uint32 {
	n := len(starts)
	starts = slices.Grow(starts, len(row)+2)[:n+len(row)+2]
	starts[n] = at
	n++
	for i, c := range row {
		starts[n] = at + uint32(i) + 1 // kept only after a delimiter, which spares a branch
		if c == delimiter {
			n++
		}
	}
	starts[n] = at + uint32(len(row)) + 1
	return starts[:n+1]
}

func (s *text) cutQuoted(b *Batch) error {
	reader := newCSV(b.data, s.delimiter)
	reader.ReuseRecord = true
	b.data = make([]byte, 0, cap(b.data))
	for {
		record, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return s.guard.Explain(err)
		}
		first := len(b.starts)
		for _, field := range record {
			b.starts = append(b.starts, uint32(len(b.data)))
			b.data = append(append(b.data, field...), s.delimiter)
		}
		b.starts = append(b.starts, uint32(len(b.data)))
		line, _ := reader.FieldPos(0)
		if err := s.accept(b, first, b.firstLine+line-1); err != nil {
			return err
		}
	}
}

// accept keeps the row whose cells begin at starts[first], unless it is empty or the header again.
func (s *text) accept(b *Batch, first, line int) error {
	width, cells := s.width, len(b.starts)-first-1
	end := b.starts[len(b.starts)-1] - 1
	row, place := b.data[b.starts[first]:end], fault.Place{File: s.table.Name, Line: line}
	switch {
	case len(row) > MaxLineBytes:
		return lineTooLong(place)
	case s.isBlank(row) || bytes.Equal(bytes.TrimPrefix(row, []byte("\ufeff")), s.header):
		b.starts = b.starts[:first]
		return nil
	case cells < width:
		place.Column = s.table.Header[cells]
		return place.Errorf("the row has %d cells where the header has %d. If the file is cut off, export it again; if this is a footer, remove it", cells, width)
	case cells > width && !s.isBlank(b.data[b.starts[first+width]:end]):
		return place.Errorf("the row has %d cells where the header has %d. Put quotes around any cell that holds a %q", cells, width, s.delimiter)
	}
	b.starts = b.starts[:first+min(cells, width)+1]
	b.lines = append(b.lines, line)
	b.Rows++
	return nil
}

func (s *text) isBlank(cells []byte) bool {
	for _, c := range cells {
		if c != s.delimiter && c > ' ' {
			return false
		}
	}
	return true
}

// guessDecimal takes the mark that most cells of the sample prove.
func guessDecimal(sample [][]string, delimiter byte) cell.Decimal {
	var votes [cell.Comma + 1]int
	for _, record := range sample {
		for _, field := range record {
			votes[cell.MarkOf([]byte(field))]++
		}
	}
	switch {
	case votes[cell.Comma] > votes[cell.Point]:
		return cell.SeemsComma
	case votes[cell.Point] > 0:
		return cell.Point
	case delimiter == ';':
		return cell.SeemsComma
	}
	return cell.EitherMark
}
