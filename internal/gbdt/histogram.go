package gbdt

import "math/bits"

// A batch of rows is small enough for its gradients to stay in the first-level cache while every
// column is visited.
const (
	batchRows  = 2047
	batchTiles = 256
)

// binSums has room for any byte, which spares the bounds checks.
type binSums [maxValueBins + 1]packed

// layout places the bins of a tree's columns in a histogram, which is a []sums.
type layout struct {
	columns []int
	starts  []int // by position in columns, with the total at the end
	// order lists the positions as the vector kernels visit them, and groups marks where in it a
	// group of restless columns begins.
	order  []int
	groups []bool
}

// abreast is the size of such a group.
const abreast = 4

func (l *layout) set(cuts Cuts, columns []int, restless []bool) {
	l.columns, l.starts = columns, append(l.starts[:0], 0)
	var steady, changing []int
	for i, c := range columns {
		if l.starts = append(l.starts, l.starts[i]+len(cuts[c])+1); restless[c] {
			changing = append(changing, i)
		} else {
			steady = append(steady, i)
		}
	}
	// Restless columns take arithmetic and steady ones wait for memory, so they alternate.
	l.order, l.groups = l.order[:0], make([]bool, len(columns))
	for len(changing) >= abreast {
		between := min(abreast, len(steady))
		l.groups[len(l.order)] = true
		l.order = append(append(l.order, changing[:abreast]...), steady[:between]...)
		changing, steady = changing[abreast:], steady[between:]
	}
	l.order = append(append(l.order, changing...), steady...)
}

func (l *layout) bins(histogram []sums, i int) []sums { return histogram[l.starts[i]:l.starts[i+1]] }

// accumulator is one worker's share of a histogram. Rows are summed in recent, which spills into
// older before it can overflow.
type accumulator struct {
	recent     []binSums
	recentRows int
	older      []sums
	spilled    bool
	batch      []tile
	batchRows  int
	scratch    batchScratch
}

func newAccumulator(columns, bins int) accumulator {
	return accumulator{recent: make([]binSums, (columns+7)&^7), older: make([]sums, bins)}
}

// add sums the gradients of those rows that bag marks, by column and bin. Call flush after the last.
func (a *accumulator) add(data *Dataset, l *layout, gradients []derivatives, rows []tile, bag []uint64) {
	for _, t := range rows {
		t.mask &= bag[uint(t.first)/tileRows]
		size := bits.OnesCount64(t.mask)
		if a.batchRows+size > batchRows || len(a.batch) == batchTiles {
			a.flush(data, l, gradients)
		}
		if size > 0 {
			a.batch, a.batchRows = append(a.batch, t), a.batchRows+size
		}
	}
}

// flush sums the rows that wait in the batch.
func (a *accumulator) flush(data *Dataset, l *layout, gradients []derivatives) {
	if a.batchRows == 0 {
		return
	}
	if a.recentRows+a.batchRows > packedRows {
		for i := range l.columns {
			kernel.drain(&a.recent[i], l.bins(a.older, i))
		}
		a.recentRows, a.spilled = 0, true
	}
	kernel.addBatch(data, l, gradients, a.batch, a.recent, &a.scratch)
	a.recentRows, a.batch, a.batchRows = a.recentRows+a.batchRows, a.batch[:0], 0
}

// collect moves what was summed for the layout's i-th column into bins.
func (a *accumulator) collect(l *layout, i int, bins []sums) {
	if a.recentRows > 0 {
		kernel.drain(&a.recent[i], bins)
	}
	if a.spilled {
		older := l.bins(a.older, i)
		for b := range bins {
			bins[b] = bins[b].plus(older[b])
		}
		clear(older)
	}
}

// restart follows the collection of every column.
func (a *accumulator) restart() { a.recentRows, a.spilled = 0, false }

// drainGo adds from to to, and clears it.
func drainGo(from *binSums, to []sums) {
	recent := from[:len(to)]
	for b, p := range recent {
		to[b] = to[b].plus(p.unpack())
	}
	clear(recent)
}

// batchScratch has a tile to spare in each array, since vectors are stored whole.
type batchScratch struct {
	gradients [batchRows + 1 + tileRows]packed
	rows      [batchRows + 1 + tileRows]uint32
	runs      runScratch
}

// list returns the tiles' rows.
func (s *batchScratch) list(tiles []tile) []uint32 {
	n := 0
	for _, t := range tiles {
		// Four at a time, with any excess overwritten, mispredicts fewer branches.
		for k, mask := n, t.mask; mask != 0; k += 4 {
			four := (*[4]uint32)(s.rows[k:])
			second := mask & (mask - 1)
			third := second & (second - 1)
			fourth := third & (third - 1)
			four[0], four[1] = uint32(t.first+bits.TrailingZeros64(mask)), uint32(t.first+bits.TrailingZeros64(second))
			four[2], four[3] = uint32(t.first+bits.TrailingZeros64(third)), uint32(t.first+bits.TrailingZeros64(fourth))
			mask = fourth & (fourth - 1)
		}
		n += bits.OnesCount64(t.mask)
	}
	return s.rows[:n]
}

// addBatchGo adds the gradients of at most batchRows rows to the bins of each of the columns.
// Out is padded to a multiple of eight columns.
func addBatchGo(data *Dataset, l *layout, gradients []derivatives, tiles []tile, out []binSums, scratch *batchScratch) {
	columns, rows := l.columns, scratch.list(tiles)
	gathered := scratch.gradients[:len(rows)]
	for k, row := range rows {
		gathered[k] = gradients[row].pack()
	}
	// Neighbouring rows often share a bin, and each addition to it waits for the last. Eight columns
	// at a time fill that wait.
	for ; len(columns) >= 8; columns, out = columns[8:], out[8:] {
		addEight(data, (*[8]int)(columns), rows, gathered, (*[8]binSums)(out))
	}
	if len(columns) > 0 {
		// The rest are made up to eight, in bins that are never read.
		var padded [8]int
		for i := range padded {
			padded[i] = columns[i%len(columns)]
		}
		addEight(data, &padded, rows, gathered, (*[8]binSums)(out))
	}
}

func addEight(data *Dataset, columns *[8]int, rows []uint32, gradients []packed, out *[8]binSums) {
	column := func(i int) []uint8 { return data.column(columns[i]) }
	a, b, c, d, e, f, g, h := column(0), column(1), column(2), column(3), column(4), column(5), column(6), column(7)
	n := len(a)
	b, c, d, e, f, g, h, gradients = b[:n], c[:n], d[:n], e[:n], f[:n], g[:n], h[:n], gradients[:len(rows)]
	for k, row := range rows {
		gradient := gradients[k]
		out[0][a[row]] += gradient
		out[1][b[row]] += gradient
		out[2][c[row]] += gradient
		out[3][d[row]] += gradient
		out[4][e[row]] += gradient
		out[5][f[row]] += gradient
		out[6][g[row]] += gradient
		out[7][h[row]] += gradient
	}
}
