// Package feature turns stays into the columns that models read. A feature is known by its name,
// such as HR_mean6, and its value at a row depends on no later row and on no other stay.
package feature

import (
	"slices"

	"github.com/forewarn/forewarn/internal/icu"
)

// blockRows is about how many rows are worked on at a time, so that all columns stay in cache.
const blockRows = 1024

// Matrix is features by column, with a value for each row of a cohort and NaN for unknown.
type Matrix struct {
	Names   []string
	Columns [][]float32
}

// Set computes a list of features. It is safe for concurrent use.
type Set struct {
	names   []string
	outputs []*node
	nodes   []*node // each after its inputs
}

// node is a column that a set computes, as a feature or as a step towards one.
type node struct {
	position  int
	label     string
	variables []string
	counts    bool // it counts or times events
	fill      func(b *block, out []float32)
}

// block is a run of whole stays, with their Start counted from the block's first row.
type block struct {
	stays    []icu.Stay
	from     int // the cohort's row at which the block begins
	measured map[string][]float64
	missing  []float64
	columns  [][]float32 // by node position
}

func (b *block) variable(name string, rows int) []float64 {
	if column, ok := b.measured[name]; ok {
		return column[b.from : b.from+rows]
	}
	if len(b.missing) < rows {
		b.missing = icu.Missing(rows)
	}
	return b.missing[:rows]
}

// Names lists the features in the order of their columns.
func (s *Set) Names() []string { return s.names }

// Labels says each feature in clinical words.
func (s *Set) Labels() []string {
	labels := make([]string, len(s.outputs))
	for j, output := range s.outputs {
		labels[j] = output.label
	}
	return labels
}

// Reads lists the variables that feature j is made from.
func (s *Set) Reads(j int) []string { return s.outputs[j].variables }

// CountsEvents reports whether feature j counts or times events, such as measurements.
func (s *Set) CountsEvents(j int) bool { return s.outputs[j].counts }

// Compute returns the features of every row of the cohort.
func (s *Set) Compute(c *icu.Cohort) Matrix {
	rows := c.Rows()
	values := make([]float32, rows*len(s.outputs))
	matrix := Matrix{Names: s.names, Columns: make([][]float32, len(s.outputs))}
	for j := range matrix.Columns {
		matrix.Columns[j] = values[j*rows : (j+1)*rows : (j+1)*rows]
	}
	s.run(c, c.Stays, matrix.Columns, func(int, [][]float32) {})
	return matrix
}

// Each computes the features of a few stays at a time, for the cohort's rows from `from` on.
// The columns are overwritten after each visit.
func (s *Set) Each(c *icu.Cohort, visit func(from int, columns [][]float32)) {
	s.run(c, c.Stays, nil, visit)
}

// At returns the features of some of the cohort's rows, computing only the stays that hold them.
func (s *Set) At(c *icu.Cohort, rows []int) [][]float32 {
	order := make([]int, len(rows))
	for k := range order {
		order[k] = k
	}
	slices.SortFunc(order, func(a, b int) int { return rows[a] - rows[b] })
	var stays []icu.Stay
	next := 0
	for _, stay := range c.Stays {
		first := next
		for next < len(order) && rows[order[next]] < stay.Start+stay.Rows {
			next++
		}
		if next > first {
			stays = append(stays, stay)
		}
	}
	picked := make([][]float32, len(s.outputs))
	for j := range picked {
		picked[j] = make([]float32, len(rows))
	}
	s.run(c, stays, nil, func(from int, columns [][]float32) {
		for ; len(order) > 0 && rows[order[0]] < from+len(columns[0]); order = order[1:] {
			for j, column := range columns {
				picked[j][order[0]] = column[rows[order[0]]-from]
			}
		}
	})
	return picked
}

// run works through the stays block by block, writing the outputs straight into whole if given.
func (s *Set) run(c *icu.Cohort, stays []icu.Stay, whole [][]float32, visit func(from int, columns [][]float32)) {
	b := &block{measured: c.Columns, columns: make([][]float32, len(s.nodes))}
	outputs := make([][]float32, len(s.outputs))
	var scratch []float32
	for len(stays) > 0 {
		b.stays, b.from = b.stays[:0], stays[0].Start
		rows := 0
		for len(stays) > 0 && stays[0].Start == b.from+rows && (rows == 0 || rows+stays[0].Rows <= blockRows) {
			b.stays = append(b.stays, icu.Stay{Start: rows, Rows: stays[0].Rows})
			rows += stays[0].Rows
			stays = stays[1:]
		}
		if len(scratch) < rows*len(s.nodes) {
			scratch = make([]float32, max(rows, min(blockRows, c.Rows()))*len(s.nodes))
		}
		for k := range b.columns {
			b.columns[k] = scratch[k*rows : (k+1)*rows]
		}
		for j, column := range whole {
			b.columns[s.outputs[j].position] = column[b.from : b.from+rows]
		}
		for k, step := range s.nodes {
			step.fill(b, b.columns[k])
		}
		for j, output := range s.outputs {
			outputs[j] = b.columns[output.position]
		}
		visit(b.from, outputs)
	}
}
