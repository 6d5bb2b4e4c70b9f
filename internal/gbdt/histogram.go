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
}

func (l *layout) set(cuts Cuts, columns []int) {
	l.columns, l.starts = columns, append(l.starts[:0], 0)
	for i, c := range columns {
		l.starts = append(l.starts, l.starts[i]+len(cuts[c])+1)
	}
}

func (l *layout) bins(histogram []sums, i int) []sums { return histogram[l.starts[i]:l.starts[i+1]] }

// accumulator is one worker's share of a histogram. Rows are summed in recent, which spills into
// older before it can overflow.
type accumulator struct {
	recent     []binSums
	recentRows int
	older      []sums
	spilled    bool
	tiles      [batchTiles]tile
	scratch    batchScratch
}

// add sums the gradients of those rows that bag marks, by column and bin.
func (a *accumulator) add(data *Dataset, l *layout, gradients []derivatives, rows []tile, bag []uint64) {
	for len(rows) > 0 {
		tiles, count := 0, 0
		for ; len(rows) > 0 && tiles < batchTiles; rows = rows[1:] {
			t := rows[0]
			t.mask &= bag[uint(t.first)/tileRows]
			size := bits.OnesCount64(t.mask)
			if count+size > batchRows {
				break
			}
			a.tiles[tiles] = t
			tiles, count = tiles+int(bit(size > 0)), count+size
		}
		if count == 0 {
			return
		}
		if a.recentRows+count > packedRows {
			for i := range l.columns {
				kernel.drain(&a.recent[i], l.bins(a.older, i))
			}
			a.recentRows, a.spilled = 0, true
		}
		a.recentRows += count
		kernel.addBatch(data, l.columns, gradients, a.tiles[:tiles], a.recent, &a.scratch)
	}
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
	// Only the assembly uses these.
	bins, runBins [batchRows + 1 + tileRows]uint8  //nolint:unused // see above
	runEnds       [batchRows + 1 + tileRows]uint16 //nolint:unused // see above
}

// addBatchGo adds the gradients of at most batchRows rows to the bins of each of the columns.
func addBatchGo(data *Dataset, columns []int, gradients []derivatives, tiles []tile, out []binSums, scratch *batchScratch) {
	n := 0
	for _, t := range tiles {
		for mask := t.mask; mask != 0; mask &= mask - 1 {
			row := t.first + bits.TrailingZeros64(mask)
			scratch.rows[n], scratch.gradients[n] = uint32(row), gradients[row].pack()
			n++
		}
	}
	rows, gathered := scratch.rows[:n], scratch.gradients[:n]
	// Neighbouring rows often share a bin, and each addition to it waits for the last.
	// Four columns at a time fill that wait.
	for ; len(columns) >= 4; columns, out = columns[4:], out[4:] {
		addFour(data.column(columns[0]), data.column(columns[1]), data.column(columns[2]), data.column(columns[3]), rows, gathered, (*[4]binSums)(out))
	}
	for i, c := range columns {
		column, bins := data.column(c), &out[i]
		for k, row := range rows {
			bins[column[row]] += gathered[k]
		}
	}
}

func addFour(a, b, c, d []uint8, rows []uint32, gradients []packed, out *[4]binSums) {
	b, c, d, gradients = b[:len(a)], c[:len(a)], d[:len(a)], gradients[:len(rows)]
	for k, row := range rows {
		gradient := gradients[k]
		out[0][a[row]] += gradient
		out[1][b[row]] += gradient
		out[2][c[row]] += gradient
		out[3][d[row]] += gradient
	}
}
