package tabular

import (
	"net/url"
	"slices"
	"strings"

	"github.com/forewarn/forewarn/internal/ingest/cell"
)

// partitioned is a file of a data set that keeps some columns in its folders' names, as in
// stay=7/part-0.parquet.
type partitioned struct {
	source
	own    int // columns in the file itself
	values []string
}

func (t *Table) addPartitions(folders string) {
	p := &partitioned{source: t.source, own: len(t.Header)}
	for folder := range strings.SplitSeq(folders, "/") {
		name, value, found := strings.Cut(folder, "=")
		name = strings.ToValidUTF8(unescape(name), "\ufffd")
		if !found || name == "" || slices.ContainsFunc(t.Header, func(own string) bool { return cell.Name(own) == cell.Name(name) }) {
			continue
		}
		if value == "__HIVE_DEFAULT_PARTITION__" {
			value = ""
		}
		t.Header, p.values, t.source = append(t.Header, name), append(p.values, unescape(value)), p
	}
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

func (p *partitioned) next(b *Batch, columns []int) error {
	return p.source.next(b, slices.DeleteFunc(slices.Clone(columns), func(column int) bool { return column >= p.own }))
}

func (p *partitioned) cut(b *Batch) error {
	if err := p.source.cut(b); err != nil {
		return err
	}
	if b.typed == nil {
		p.extendRows(b)
		return nil
	}
	for i, value := range p.values {
		c := &b.typed[p.own+i]
		c.data, c.ends = c.data[:0], append(c.ends[:0], 0)
		for range b.Rows {
			c.data = append(c.data, value...)
			c.ends = append(c.ends, uint32(len(c.data)))
		}
	}
	return nil
}

func (p *partitioned) extendRows(b *Batch) {
	data, starts := make([]byte, 0, cap(b.data)), make([]uint32, 0, len(b.starts)+b.Rows*len(p.values))
	for row := range slices.Chunk(b.starts, p.own+1) {
		for _, start := range row {
			starts = append(starts, uint32(len(data))+start-row[0])
		}
		data = append(append(data, b.data[row[0]:row[p.own]-1]...), 0)
		for _, value := range p.values {
			data = append(append(data, value...), 0)
			starts = append(starts, uint32(len(data)))
		}
	}
	b.data, b.starts = data, starts
}
