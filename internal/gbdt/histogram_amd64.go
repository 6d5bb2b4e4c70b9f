//go:build !purego

package gbdt

// The vector kernels make one addition for each run of rows in the same bin, not one for each row:
// a run's sum is the difference between two running totals of the gradients. Restless columns have
// too few runs for that, and are added row by row, several at once. Meanwhile the upcoming columns'
// tiles are fetched into the cache.

type rowBins [batchRows + 1 + tileRows]uint8

type runScratch struct {
	// Each row's bin in some columns, each run's bin, and each run's last row.
	rowBins [abreast]rowBins
	bins    rowBins                          //nolint:unused // the assembly uses it
	ends    [batchRows + 1 + tileRows]uint16 //nolint:unused // the assembly uses it
	parts   [batchTiles * tileRows / partRows]part
}

// AVX2 can rearrange only this many bytes at once.
const partRows = 16

// part says how to pack some of the 16 rows from first on.
type part struct {
	order       [partRows]uint8 //nolint:unused // the assembly uses it
	first, rows uint32          //nolint:unused // the assembly uses it
}

// setBits lists, a byte each, the positions of the bits that are set in its index.
var setBits = func() (table [256]uint64) { //nolint:unused // the assembly uses it
	for mask := range table {
		for position := 7; position >= 0; position-- {
			if mask>>position&1 == 1 {
				table[mask] = table[mask]<<8 | uint64(position)
			}
		}
	}
	return table
}()

// addColumns takes a function that packs together a column's bins at the batch's rows.
func addColumns(data *Dataset, l *layout, tiles []tile, rows int, out []binSums, scratch *batchScratch,
	pack func(column, upcoming []uint8, into *rowBins), findRuns func(rows int, scratch *batchScratch) int,
) {
	column := func(k int) []uint8 { return data.column(l.columns[l.order[min(k, len(l.order)-1)]]) }
	for k := 0; k < len(l.order); {
		if !l.groups[k] {
			pack(column(k), column(k+1), &scratch.runs.rowBins[0])
			addRuns(findRuns(rows, scratch), scratch, &out[l.order[k]], column(k+2), tiles)
			k++
			continue
		}
		var (
			sums     [abreast]*binSums
			upcoming [2 * abreast]*uint8
		)
		for i := range abreast {
			pack(column(k), column(k+1), &scratch.runs.rowBins[i])
			sums[i] = &out[l.order[k]]
			k++
		}
		for i := range upcoming {
			upcoming[i] = &column(k + i)[0]
		}
		addRows(rows, rows/len(tiles), scratch, &sums, &upcoming, tiles)
	}
}

func addBatchAVX512(data *Dataset, l *layout, gradients []derivatives, tiles []tile, out []binSums, scratch *batchScratch) {
	rows := runningTotalsAVX512(gradients, tiles, data.column(l.columns[l.order[0]]), scratch)
	pack := func(column, upcoming []uint8, into *rowBins) { packAVX512(column, upcoming, tiles, into) }
	addColumns(data, l, tiles, rows, out, scratch, pack, findRunsAVX512)
}

func addBatchAVX2(data *Dataset, l *layout, gradients []derivatives, tiles []tile, out []binSums, scratch *batchScratch) {
	rows, parts := runningTotalsAVX2(gradients, tiles, data.column(l.columns[l.order[0]]), scratch)
	pack := func(column, upcoming []uint8, into *rowBins) {
		packAVX2(column, upcoming, scratch.runs.parts[:parts], into)
	}
	addColumns(data, l, tiles, rows, out, scratch, pack, findRunsAVX2)
}

// runningTotalsAVX512 fills scratch.gradients with the running total of the tiles' rows, and counts them.
//
//go:noescape
func runningTotalsAVX512(gradients []derivatives, tiles []tile, upcoming []uint8, scratch *batchScratch) int

// runningTotalsAVX2 also lists the tiles' parts that hold a row.
//
//go:noescape
func runningTotalsAVX2(gradients []derivatives, tiles []tile, upcoming []uint8, scratch *batchScratch) (rows, parts int)

//go:noescape
func packAVX512(column, upcoming []uint8, tiles []tile, into *rowBins)

//go:noescape
func packAVX2(column, upcoming []uint8, parts []part, into *rowBins)

// findRunsAVX512 lists in scratch.runs the runs of its first rowBins, and counts them.
//
//go:noescape
func findRunsAVX512(rows int, scratch *batchScratch) int

//go:noescape
func findRunsAVX2(rows int, scratch *batchScratch) int

//go:noescape
func addRuns(runs int, scratch *batchScratch, out *binSums, upcoming []uint8, tiles []tile)

//go:noescape
func addRows(rows, rowsPerTile int, scratch *batchScratch, out *[abreast]*binSums, upcoming *[2 * abreast]*uint8, tiles []tile)
