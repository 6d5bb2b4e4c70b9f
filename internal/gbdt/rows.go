package gbdt

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// tile names some of the 64 rows from first on. A set of rows is a list of non-empty tiles.
type tile struct {
	first int
	mask  uint64
}

// binTest passes the bins low … low+count−1, counting round from 255 to 0. That expresses either
// side of any split, with or without the missing values of bin 0.
type binTest struct{ low, count uint8 }

// leftOf passes the value bins up to last, and bin 0 if missing values go left.
func leftOf(last int, missingLeft bool) binTest {
	return binTest{low: 1 - bit(missingLeft), count: uint8(last) + bit(missingLeft)}
}

func (t binTest) opposite() binTest { return binTest{low: t.low + t.count, count: -t.count} }

// partitionGo moves the rows that pass the test from rows to taken, which must be as long,
// and returns the new lengths of both.
func partitionGo(column []uint8, test binTest, rows, taken []tile) (kept, moved int) {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	low, count := uint64(test.low)*ones, uint64(test.count)*ones
	for _, t := range rows {
		bins := (*[tileRows]uint8)(column[t.first:])
		var pass uint64
		for i := 0; i < tileRows; i += 8 {
			// Eight bytes at once: bin − low, then the borrow of taking count from that.
			word := binary.LittleEndian.Uint64(bins[i:])
			word = ((word | tops) - low&^tops) ^ (word^^low)&tops
			below := (^word&count | ^(word^count)&^((word|tops)-count&^tops)) & tops
			pass = pass>>8 | below*0x0002040810204081&(0xff<<56)
		}
		rows[kept], taken[moved] = tile{t.first, t.mask &^ pass}, tile{t.first, t.mask & pass}
		kept += int(bit(t.mask&^pass != 0))
		moved += int(bit(t.mask&pass != 0))
	}
	return kept, moved
}

func addToRowsGo(margins []float32, rows []tile, value float32) {
	for _, t := range rows {
		tileMargins := (*[tileRows]float32)(margins[t.first:])
		for mask := t.mask; mask != 0; mask &= mask - 1 {
			tileMargins[bits.TrailingZeros64(mask)%tileRows] += value
		}
	}
}

// stripe is a range of tiles that one worker handles at a time. It knows which of its rows are in
// each node of the tree being grown.
type stripe struct {
	from, to int // tiles
	tiles    []tile
	nodes    []span // by node, into tiles
}

type span struct{ from, to int }

// reset puts the rows that live marks, a word a tile, in the root.
func (s *stripe) reset(live []uint64) {
	s.tiles = s.tiles[:0]
	for t := s.from; t < s.to; t++ {
		if live[t] != 0 {
			s.tiles = append(s.tiles, tile{t * tileRows, live[t]})
		}
	}
	s.nodes = append(s.nodes[:0], span{0, len(s.tiles)})
}

func (s *stripe) rows(node int32) []tile { return s.tiles[s.nodes[node].from:s.nodes[node].to] }

// division is a split as the rows see it.
type division struct {
	parent, left int32
	column       int
	test         binTest // passes the rows that go left
	leftSmaller  bool
}

// divide hands the parent's rows to its children. The larger child takes the parent's place.
func (s *stripe) divide(data *Dataset, d division) {
	test, smaller, larger := d.test, d.left, d.left+1
	if !d.leftSmaller {
		test, smaller, larger = test.opposite(), larger, smaller
	}
	parent, end := s.nodes[d.parent], len(s.tiles)
	s.tiles = slices.Grow(s.tiles, parent.to-parent.from)
	kept, moved := kernel.partition(data.column(d.column), test, s.rows(d.parent), s.tiles[end:end+parent.to-parent.from])
	s.tiles = s.tiles[:end+moved]
	for len(s.nodes) < int(d.left)+2 {
		s.nodes = append(s.nodes, span{})
	}
	s.nodes[smaller], s.nodes[larger] = span{end, end + moved}, span{parent.from, parent.from + kept}
}

// addLeaves adds each leaf of the tree, by which the stripe has been divided, to its rows' margins.
func (s *stripe) addLeaves(tree *Tree, margins []float32) {
	for node, left := range tree.Left {
		if left == 0 {
			kernel.addToRows(margins, s.rows(int32(node)), tree.Value[node])
		}
	}
}
