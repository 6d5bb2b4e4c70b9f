//go:build !purego

package gbdt

import (
	"encoding/binary"
	"math/bits"
)

// The vector kernels make one addition for each run of rows in the same bin, not one for each row:
// a run's sum is the difference between two running totals of the gradients. They take the columns one
// by one, and fetch the upcoming columns' tiles into the cache as they go.

type runScratch struct {
	// Each row's bin, each run's bin, and each run's last row.
	rowBins, bins [batchRows + 1 + tileRows]uint8  //nolint:unused // the assembly uses them
	ends          [batchRows + 1 + tileRows]uint16 //nolint:unused // the assembly uses it
	parts         [batchTiles * tileRows / partRows]part
}

// AVX2 can rearrange only this many bytes at once.
const partRows = 16

// part says how to pack some of the 16 rows from first on.
type part struct {
	order       [partRows]uint8
	first, rows uint32
}

// setBits lists, a byte each, the positions of the bits that are set in its index.
var setBits = func() (table [256]uint64) {
	for mask := range table {
		for position := 7; position >= 0; position-- {
			if mask>>position&1 == 1 {
				table[mask] = table[mask]<<8 | uint64(position)
			}
		}
	}
	return table
}()

func (d *Dataset) upcoming(columns []int, i int) []uint8 {
	return d.column(columns[min(i, len(columns)-1)])
}

func addBatchAVX512(data *Dataset, columns []int, gradients []derivatives, tiles []tile, out []binSums, scratch *batchScratch) {
	rows := runningTotals(gradients, tiles, data.column(columns[0]), scratch)
	for i, c := range columns {
		runs := findRunsAVX512(data.column(c), data.upcoming(columns, i+1), tiles, rows, scratch)
		addRuns(runs, scratch, &out[i], data.upcoming(columns, i+2), tiles)
	}
}

func addBatchAVX2(data *Dataset, columns []int, gradients []derivatives, tiles []tile, out []binSums, scratch *batchScratch) {
	parts := 0
	for _, t := range tiles {
		for offset := 0; offset < tileRows; offset += partRows {
			low, high := uint8(t.mask>>offset), uint8(t.mask>>offset>>8)
			p := &scratch.runs.parts[parts]
			binary.LittleEndian.PutUint64(p.order[:], setBits[low])
			binary.LittleEndian.PutUint64(p.order[bits.OnesCount8(low):], setBits[high]+0x0808080808080808)
			p.first, p.rows = uint32(t.first+offset), uint32(bits.OnesCount8(low)+bits.OnesCount8(high))
			parts += int(bit(p.rows > 0))
		}
	}
	rows := scratch.list(tiles)
	var total packed
	for k, row := range rows {
		total += gradients[row].pack()
		scratch.gradients[k] = total
	}
	for i, c := range columns {
		runs := findRunsAVX2(data.column(c), data.upcoming(columns, i+1), parts, len(rows), scratch)
		addRuns(runs, scratch, &out[i], data.upcoming(columns, i+2), tiles)
	}
}

// runningTotals fills scratch.gradients with the running total of the tiles' rows, and counts them.
//
//go:noescape
func runningTotals(gradients []derivatives, tiles []tile, upcoming []uint8, scratch *batchScratch) int

// findRunsAVX512 lists in scratch.runs the runs of the column's bins at the tiles' rows, and counts them.
//
//go:noescape
func findRunsAVX512(column, upcoming []uint8, tiles []tile, rows int, scratch *batchScratch) int

//go:noescape
func findRunsAVX2(column, upcoming []uint8, parts, rows int, scratch *batchScratch) int

//go:noescape
func addRuns(runs int, scratch *batchScratch, out *binSums, upcoming []uint8, tiles []tile)
