package gbdt

import "math"

// tileRows consecutive rows make a tile: one cache line of a column, and one word of a row set.
const tileRows = 64

// Dataset holds the training rows by column, a byte a value.
// Training is fastest when consecutive rows are alike, as a stay's hours are.
type Dataset struct {
	cuts   Cuts
	search []searchTree
	rows   int
	stride int // rows, rounded up to whole tiles
	bins   []uint8
}

// NewDataset returns that many rows, all missing until Put fills them.
func NewDataset(cuts Cuts, rows int) *Dataset {
	d := &Dataset{cuts: cuts, search: make([]searchTree, len(cuts)), rows: rows}
	// An odd number of tiles keeps one row's columns out of the same cache set.
	d.stride = ((rows+tileRows-1)/tileRows | 1) * tileRows
	d.bins = make([]uint8, d.stride*len(cuts))
	for c := range cuts {
		d.search[c].fill(cuts[c])
	}
	return d
}

// Rows is the number of rows.
func (d *Dataset) Rows() int { return d.rows }

// Columns is the number of features.
func (d *Dataset) Columns() int { return len(d.cuts) }

// Put bins rows from … to−1 of columns into the dataset's rows from at on.
// Calls that fill different rows may run concurrently.
func (d *Dataset) Put(at int, columns [][]float32, from, to int) {
	for c := range d.search {
		kernel.binValues(&d.search[c], columns[c][from:to], d.column(c)[:d.rows:d.rows][at:at+to-from])
	}
}

func (d *Dataset) column(c int) []uint8 { return d.bins[c*d.stride : (c+1)*d.stride] }

// isRestless reports, from a sample, whether most rows lie in another bin than the row before.
func isRestless(column []uint8) bool {
	const sample = 1000
	changes := 0
	for i := 0; i < sample && len(column) > 1; i++ {
		row := i * (len(column) - 1) / sample
		changes += int(bit(column[row] != column[row+1]))
	}
	return changes > sample/2
}

// searchTree holds a column's cuts as a complete binary tree: the children of node i are 2i and
// 2i+1, and the root is node 1. Unused nodes are NaN, which no value reaches.
type searchTree struct {
	nodes  [maxValueBins + 1]float32
	levels int
}

func (s *searchTree) fill(cuts []float32) {
	for 1<<s.levels <= len(cuts) {
		s.levels++
	}
	for level := range s.levels {
		for i := range 1 << level {
			cut := float32(math.NaN())
			if rank := (2*i+1)<<(s.levels-level-1) - 1; rank < len(cuts) {
				cut = cuts[rank]
			}
			s.nodes[1<<level+i] = cut
		}
	}
}

func binValuesGo(s *searchTree, values []float32, bins []uint8) {
	bins = bins[:len(values)]
	for i := range bins {
		bins[i] = 1
	}
	// Level by level, the rows' searches overlap in the processor.
	for range s.levels {
		for i, value := range values {
			bins[i] = 2*bins[i] + bit(value >= s.nodes[bins[i]])
		}
	}
	for i := range bins {
		bins[i] -= 1 << s.levels
	}
}

// bit compiles to no branch.
func bit(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}
