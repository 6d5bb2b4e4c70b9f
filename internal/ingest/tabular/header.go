package tabular

import (
	"bytes"
	"slices"
	"strings"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/ingest/cell"
)

const (
	maxTitleLines = 30
	sampleLines   = 400
)

// layout is one guess at a file's delimiter and header.
type layout struct {
	delimiter byte
	header    []string
	line      int
	end       int // of the header, in bytes
	known     int // names that the caller recognises
}

func (l layout) better(other layout) bool {
	rank := func(l layout) []int { return []int{l.known, min(len(l.header), 2), -l.line, len(l.header)} }
	return slices.Compare(rank(l), rank(other)) > 0
}

func (s *text) readHeader(known func(string) bool) error {
	head, place := s.pending[:bytes.LastIndexByte(s.pending, '\n')+1], fault.Place{File: s.table.Name, Line: 1}
	if bytes.IndexByte(s.pending[:min(len(s.pending), 64)], 0) >= 0 {
		return place.Errorf("this is not a text table. Save it as CSV in UTF-8, or name its `encoding:`")
	}
	if len(head) == 0 {
		return lineTooLong(place)
	}
	var best layout
	for _, delimiter := range []byte(",;\t|") {
		if guess := findHeader(head, delimiter, known); guess.better(best) {
			best = guess
		}
	}
	if best.header == nil {
		return place.Errorf("the file is empty. Export it again, or remove it")
	}
	s.delimiter, s.header = best.delimiter, []byte(strings.Join(best.header, string(best.delimiter)))
	for _, name := range best.header {
		s.table.Header = append(s.table.Header, strings.ToValidUTF8(string(cell.Trim([]byte(name))), "\ufffd"))
	}
	for n := len(s.table.Header); s.table.Header[n-1] == ""; n-- {
		s.table.Header = s.table.Header[:n-1]
	}
	s.width, s.table.Line = len(s.table.Header), best.line
	s.table.Sample, _ = firstRecords(head[best.end:], s.delimiter, sampleLines)
	s.table.Clock.Decimal = guessDecimal(s.table.Sample, s.delimiter)
	s.line += bytes.Count(head[:best.end], []byte("\n"))
	s.pending = s.pending[best.end:]
	return nil
}

// findHeader takes the line with the most known names or, failing that, the first that is not a
// title, which is a line much emptier than the rows.
func findHeader(head []byte, delimiter byte, known func(string) bool) layout {
	records, places := firstRecords(head, delimiter, maxTitleLines)
	var best layout
	for i, record := range records {
		guess, filled := layout{delimiter, record, places[i][0], places[i][1], 0}, 0
		for _, field := range record {
			if name := string(cell.Trim([]byte(field))); name != "" {
				if filled++; known != nil && known(name) {
					guess.known++
				}
			}
		}
		if guess.known < 2 {
			guess.known = 0
		}
		if width := len(records[len(records)-1]); guess.known > best.known || best.header == nil && 2*filled > width {
			best = guess
		}
		if 2*best.known > len(best.header) {
			break
		}
	}
	return best
}

// firstRecords returns up to n records, and for each its line and the offset of its end.
func firstRecords(data []byte, delimiter byte, n int) (records [][]string, places [][2]int) {
	for reader := newCSV(data, delimiter); len(records) < n; {
		record, err := reader.Read()
		if err != nil {
			break
		}
		line, _ := reader.FieldPos(0)
		records, places = append(records, record), append(places, [2]int{line, int(reader.InputOffset())})
	}
	return records, places
}
