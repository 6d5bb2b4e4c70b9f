package ingest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/ingest/cell"
	"github.com/forewarn/forewarn/internal/ingest/tabular"
	"github.com/forewarn/forewarn/internal/study"
)

// sheet is the content of a file that holds one stay, a row an hour.
type sheet struct {
	layout    *sheetLayout
	rows      int
	values    []value
	ends      []int // of each row's values
	labels    labelRun
	groups    []string
	ids       [2]string // see wideColumns.ids
	repeated  int       // rows dropped
	irregular bool      // ICULOS does not count the rows
}

// sheetLayout is what a sheet's header says. Files with the same header share one.
type sheetLayout struct {
	wideColumns
	header  *header
	fields  []int // for the fast path, each column's binding, or one of the values below; nil if it cannot be used
	clock   int   // the binding of ICULOS, or −1
	medians bool  // see merges
}

const (
	skippedField = -1
	labelField   = -2
)

// sheetReader reads such files one after another.
type sheetReader struct {
	spelling study.Spelling
	known    func(string) bool
	bind     func(*header) wideColumns
	layouts  map[string]*sheetLayout // by header
	sheet    sheet
	raw      []rawValue
}

type rawValue struct {
	binding int32
	rounded bool
	number  float64
}

// read returns a sheet that is valid until the next call.
func (r *sheetReader) read(ctx context.Context, name string, data []byte) (*sheet, error) {
	if line, body, found := bytes.Cut(data, []byte("\n")); found {
		layout := r.layouts[string(bytes.TrimSuffix(line, []byte("\r")))]
		if layout != nil && layout.fields != nil && r.readPlain(layout, body) {
			return &r.sheet, nil
		}
	}
	return &r.sheet, r.readAny(ctx, name, data)
}

func (r *sheetReader) reset(layout *sheetLayout) {
	r.sheet = sheet{layout: layout, values: r.sheet.values[:0], ends: r.sheet.ends[:0]}
}

// readPlain is the fast path, for a file just as the challenge wrote them. On anything else, any
// mistake included, it gives up before it has counted a value.
func (r *sheetReader) readPlain(layout *sheetLayout, body []byte) bool {
	r.reset(layout)
	s, clock := &r.sheet, math.NaN()
	for r.raw = r.raw[:0]; len(body) > 0; s.rows++ {
		var line []byte
		if line, body, _ = bytes.Cut(body, []byte("\n")); len(line) > 0 && line[len(line)-1] == '\r' {
			line = line[:len(line)-1]
		}
		if len(line) == 0 && len(body) == 0 {
			break
		}
		label, hour, ok := r.readPlainRow(layout, line)
		s.labels.note(int64(s.rows), label, fault.Place{})
		if !ok || s.labels.turnsOff() || layout.clock >= 0 && s.rows > 0 && hour != clock+1 {
			return false
		}
		clock, s.ends = hour, append(s.ends, len(r.raw))
	}
	if s.rows == 0 || s.rows > maxStayHours {
		return false
	}
	from := 0
	for row, end := range s.ends {
		for _, raw := range r.raw[from:end] {
			if accepted, possible := layout.bindings[raw.binding].accept(raw.number, raw.rounded); possible {
				s.values = append(s.values, accepted)
			}
		}
		from, s.ends[row] = end, len(s.values)
	}
	return true
}

const (
	oneGap  = 'N' | 'a'<<8 | 'N'<<16 | '|'<<24
	twoGaps = oneGap | oneGap<<32
)

func (r *sheetReader) readPlainRow(layout *sheetLayout, line []byte) (label int8, hour float64, ok bool) {
	hour = math.NaN()
	for field := 0; field < len(layout.fields); field++ {
		// Seven cells in ten are NaN, mostly in runs. A NaN label is left to the slow path.
		for len(line) >= 8 && binary.LittleEndian.Uint64(line) == twoGaps {
			line, field = line[8:], field+2
		}
		if len(line) >= 4 && binary.LittleEndian.Uint32(line) == oneGap {
			line, field = line[4:], field+1
		}
		if field >= len(layout.fields) {
			break
		}
		number, length := cell.ShortDecimal(line, '.')
		rounded := length <= roundedLength
		if length == 0 || length < len(line) && line[length] != '|' {
			rounded = false
			if number, length, ok = plainOddCell(line, layout.fields[field] == skippedField); !ok {
				break
			}
		}
		switch binding := layout.fields[field]; {
		case binding >= 0 && !math.IsNaN(number):
			if r.raw = append(r.raw, rawValue{int32(binding), rounded, number}); binding == layout.clock {
				hour = number
			}
		case binding == labelField && (number == 0 || number == 1):
			label = negative + int8(number)
		}
		if length == len(line) {
			return label, hour, field == len(layout.fields)-1 && (label != noLabel || layout.label < 0)
		}
		line = line[length+1:]
	}
	return noLabel, hour, false
}

// plainOddCell reads a cell that is no short decimal: a last NaN, a long number or unused text.
func plainOddCell(line []byte, skipped bool) (number float64, length int, ok bool) {
	text, _, _ := bytes.Cut(line, []byte("|"))
	if skipped || string(text) == "NaN" {
		return math.NaN(), len(text), len(text) > 0 && len(text) < 256 && text[0] > ' ' && text[0] != '"' && bytes.IndexByte(text, 0) < 0
	}
	number, err := strconv.ParseFloat(string(text), 64)
	return number, len(text), err == nil && !bytes.ContainsAny(text, "_xX")
}

type sheetRow struct {
	values []value
	label  int8
	hour   float64
	place  fault.Place
}

// readAny reads a file however it was saved, and says what is wrong with it.
func (r *sheetReader) readAny(ctx context.Context, name string, data []byte) error {
	table, err := tabular.Open(name, bytes.NewReader(data), int64(len(data)), tabular.Options{Encoding: r.spelling.Encoding, Known: r.known})
	if err != nil {
		return err
	}
	applySpelling(table, r.spelling)
	layout, err := r.layoutOf(table)
	if err != nil {
		return err
	}
	r.reset(layout)
	var rows []sheetRow
	r.sheet.groups = make([]string, len(layout.groups))
	err = table.Each(ctx, nil, func(b *tabular.Batch) error {
		for i := range b.Rows {
			row := sheetRow{hour: math.NaN(), place: b.Place(i, layout.label)}
			if row.values, row.label, err = layout.read(b, i, nil); err != nil {
				return err
			}
			if layout.clock >= 0 {
				row.hour, _ = b.Number(i, layout.bindings[layout.clock].at)
			}
			if err := r.sheet.readNames(b, i); err != nil {
				return err
			}
			if rows = append(rows, row); len(rows) > maxStayHours {
				return b.Place(i, -1).Errorf("the stay has more rows than the limit of %d. If this file holds many stays, give it a stay column and set `format: table`", maxStayHours)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	if len(rows) == 0 {
		return table.Place().Errorf("the file has a header but no rows. Export it again, or remove it")
	}
	return r.sheet.take(rows)
}

func (s *sheet) readNames(b *tabular.Batch, row int) (err error) {
	for g, at := range s.layout.groups {
		if s.groups[g] == "" && err == nil {
			s.groups[g], err = readName(b, row, at)
		}
	}
	for i := 0; i < len(s.layout.ids) && err == nil; i++ {
		var id string
		if id, err = readName(b, row, s.layout.ids[i]); id != "" && s.ids[i] != "" && id != s.ids[i] {
			return b.Place(row, s.layout.ids[i]).Errorf("the file holds more than one stay. Set `format: table`")
		}
		s.ids[i] = cmp.Or(s.ids[i], id)
	}
	return err
}

func (s *sheet) take(rows []sheetRow) error {
	if s.layout.clock >= 0 && !countsHours(rows) {
		// Rows that were shuffled or exported twice are put right, if ICULOS leaves no doubt.
		tidy := slices.SortedStableFunc(slices.Values(rows), func(a, b sheetRow) int { return cmp.Compare(a.hour, b.hour) })
		tidy = slices.CompactFunc(tidy, func(a, b sheetRow) bool {
			return a.hour == b.hour && a.label == b.label && slices.Equal(a.values, b.values)
		})
		if s.irregular = !countsHours(tidy) || len(tidy) == 1 && len(rows) > 2; !s.irregular {
			s.repeated, rows = len(rows)-len(tidy), tidy
		}
	}
	for t, row := range rows {
		s.values = append(s.values, row.values...)
		s.ends = append(s.ends, len(s.values))
		s.labels.note(int64(t), row.label, row.place)
	}
	s.rows = len(rows)
	return s.labels.check()
}

func countsHours(rows []sheetRow) bool {
	for t := 1; t < len(rows); t++ {
		if rows[t].hour != rows[t-1].hour+1 {
			return false
		}
	}
	return true
}

func (r *sheetReader) layoutOf(table *tabular.Table) (*sheetLayout, error) {
	key := strings.Join(table.Header, "|")
	if layout := r.layouts[key]; layout != nil {
		return layout, nil
	}
	h := newHeader(table.Place(), table.Header)
	layout := &sheetLayout{wideColumns: r.bind(h), header: h, clock: -1, fields: slices.Repeat([]int{skippedField}, len(table.Header))}
	if h.err != nil {
		return nil, h.err
	}
	plain := slices.Max(slices.Concat(layout.groups, layout.ids, []int{-1})) < 0 && r.spelling.Decimal != "comma" && strings.Count(key, "|") == len(table.Header)-1
	for i, binding := range layout.bindings {
		if binding.variable.Name == "ICULOS" {
			layout.clock = i
		}
		plain = plain && layout.fields[binding.at] == skippedField && binding.at != layout.label
		layout.fields[binding.at] = i
	}
	if layout.medians = layout.merges(); layout.label >= 0 {
		layout.fields[layout.label] = labelField
	}
	if !plain {
		layout.fields = nil
	}
	put(&r.layouts, key, layout)
	return layout, nil
}

// report adds what all sheets so far have shown.
func (r *sheetReader) report(q *Quality) {
	for _, layout := range r.layouts {
		layout.report(q)
	}
}
