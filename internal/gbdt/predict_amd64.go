//go:build !purego

package gbdt

// sweeps reports whether a sweep, which costs by the node, beats a walk, which costs by the level.
func (p *plan) sweeps(rows, lanes int) bool {
	return rows == blockRows && len(p.steps) <= 3*lanes*p.depth
}

func addTreeAVX512(p *plan, columns [][]float32, first int, margins []float32) {
	if !p.sweeps(len(margins), 16) {
		addTreeGo(p, columns, first, margins)
		return
	}
	sweepAVX512(p.steps, p.leaves, columns, first, (*[blockRows]float32)(margins))
}

func addTreeAVX2(p *plan, columns [][]float32, first int, margins []float32) {
	if !p.sweeps(len(margins), 8) {
		addTreeGo(p, columns, first, margins)
		return
	}
	var leaves [tileRows]int32
	for from := 0; from < blockRows; from += tileRows {
		sweepAVX2(p.steps, columns, first+from, &leaves)
		values, tile := p.leaves, (*[tileRows]float32)(margins[from:])
		for i, leaf := range &leaves {
			tile[i] += values[leaf]
		}
	}
}

//go:noescape
func sweepAVX512(steps []step, leaves []float32, columns [][]float32, first int, margins *[blockRows]float32)

//go:noescape
func sweepAVX2(steps []step, columns [][]float32, first int, leaves *[tileRows]int32)
