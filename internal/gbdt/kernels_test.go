package gbdt

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// randomRows draws a set of rows whose tiles are empty, full, thin or single rows.
func randomRows(random *rand.Rand, tiles int) (rows []tile) {
	kinds := 1 + random.IntN(5)
	for t := range tiles {
		masks := []uint64{1 << random.IntN(tileRows), math.MaxUint64, random.Uint64(), 0, 0xfff << random.IntN(tileRows)}
		if mask := masks[random.IntN(kinds)]; mask != 0 {
			rows = append(rows, tile{t * tileRows, mask})
		}
	}
	return rows
}

func listRows(tiles []tile) (rows []int) {
	for _, t := range tiles {
		for i := range tileRows {
			if t.mask>>i&1 == 1 {
				rows = append(rows, t.first+i)
			}
		}
	}
	return rows
}

// randomDataset's columns have 1 … 255 bins, in runs of all lengths.
func randomDataset(random *rand.Rand, columns, tiles int) *Dataset {
	cuts := make(Cuts, columns)
	for c := range cuts {
		cuts[c] = make([]float32, []int{255, 1, 63, 1 + random.IntN(255)}[c%4])
	}
	data := NewDataset(cuts, tiles*tileRows)
	for c := range cuts {
		bin, run := uint8(0), 1<<random.IntN(13)
		for row := range data.rows {
			if random.IntN(run) == 0 {
				bin = uint8(random.IntN(len(cuts[c]) + 1))
			}
			data.column(c)[row] = bin
		}
	}
	return data
}

func TestHistogramsMatchARowByRowSum(t *testing.T) {
	eachKernel(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(3, 1))
		for trial := range 40 {
			tiles, columns := 1+random.IntN(700), 2+random.IntN(18)
			data := randomDataset(random, columns, tiles)
			gradients, bag := make([]derivatives, data.stride), make([]uint64, tiles)
			for row := range gradients {
				const most = fullScale + 1 // the first trials would overflow a sum that spilled too late
				gradients[row] = []derivatives{{most, most}, {most, -most}, {int16(random.IntN(most)), int16(random.IntN(2*most) - most)}}[min(trial/8, 2)]
			}
			for i := range bag {
				bag[i] = random.Uint64() | -uint64(trial%2)
			}
			var l layout
			restless := make([]bool, columns)
			for c := range restless {
				restless[c] = random.IntN(3) < trial%4
			}
			l.set(data.cuts, random.Perm(columns)[1:], restless)
			a := newAccumulator(len(l.columns), l.starts[len(l.columns)])
			for range 2 { // the second use must find it empty
				rows := randomRows(random, tiles)
				a.add(data, &l, gradients, rows, bag)
				a.flush(data, &l, gradients)
				listed := listRows(rows)
				for i, c := range l.columns {
					got, want := make([]sums, len(data.cuts[c])+1), make([]sums, len(data.cuts[c])+1)
					a.collect(&l, i, got)
					for _, row := range listed {
						if bin := data.column(c)[row]; bag[row/tileRows]>>(row%tileRows)&1 == 1 {
							want[bin] = want[bin].plus(sums{int64(gradients[row].gradient), int64(gradients[row].hessian), 1})
						}
					}
					if !slices.Equal(got, want) {
						t.Fatalf("trial %d, column %d: got %v, want %v", trial, c, got, want)
					}
				}
				a.restart()
			}
		}
	})
}

func TestDivideSendsEachRowToItsSide(t *testing.T) {
	eachKernel(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(4, 1))
		for trial := range 4 * maxValueBins {
			last, missingLeft := trial/4, trial%2 == 0 || trial < 4
			data, rows := randomDataset(random, 1, 24), randomRows(random, random.IntN(25))
			s := stripe{tiles: slices.Clone(rows), nodes: []span{{0, len(rows)}}}
			s.divide(data, division{0, 1, 0, leftOf(last, missingLeft), trial%4 < 2})
			var want [2][]int
			wantMargins, margins := make([]float32, data.stride), make([]float32, data.stride)
			for _, row := range listRows(rows) {
				bin := int(data.column(0)[row])
				side := bit(bin > last || bin == 0 && !missingLeft)
				want[side], wantMargins[row] = append(want[side], row), 1+float32(side)
			}
			s.addLeaves(&Tree{Left: []int32{1, 0, 0}, Value: []float32{9, 1, 2}}, margins)
			if !slices.Equal(listRows(s.rows(1)), want[0]) || !slices.Equal(listRows(s.rows(2)), want[1]) || !slices.Equal(margins, wantMargins) {
				t.Fatalf("up to bin %d, missing left %v: got %v and %v, want %v", last, missingLeft, s.rows(1), s.rows(2), want)
			}
		}
	})
}

func TestGradientsRoundWithoutBias(t *testing.T) {
	const rows = 1 << 14
	eachKernel(t, func(t *testing.T) {
		out, twin := make([]derivatives, rows), make([]derivatives, rows)
		for _, margin := range []float32{-1e30, -50, -9, -4.3, -0.01, 0, 0.7, 6, 200} {
			for _, weight := range []float32{fullScale, -fullScale, fullScale / 45.0, -0.3, 0} {
				margins, weights := slices.Repeat([]float32{margin}, rows), slices.Repeat([]float32{weight}, rows)
				kernel.gradients(margins, weights, 12345, out)
				gradientsGo(margins, weights, 12345, twin)
				p, size := sigmoid(float64(margin)), math.Abs(float64(weight))
				wantGradient, wantHessian := size*(p-float64(bit(weight < 0))), size*p*(1-p)*hessianSteps
				var gradient, hessian float64
				for _, d := range out {
					gradient, hessian = gradient+float64(d.gradient)/rows, hessian+float64(d.hessian)/rows
				}
				near := func(got, want float64) bool { return math.Abs(got-want) < 5e-4+1e-5*math.Abs(want) }
				if !near(gradient, wantGradient) || !near(hessian, wantHessian) || !slices.Equal(out, twin) {
					t.Errorf("margin %v, weight %v: got %v and %v, want %v and %v", margin, weight, gradient, hessian, wantGradient, wantHessian)
				}
			}
		}
	})
}

func TestDrawRowsKeepsItsShare(t *testing.T) {
	for _, share := range []float64{0.01, 0.3, 0.5, 0.999} {
		var rows []tile
		for seed := range uint64(2000) {
			rows = append(rows, tile{mask: drawRows(seed, share)})
		}
		if got := float64(len(listRows(rows))) / (2000 * tileRows); math.Abs(got-share) > 0.005 {
			t.Errorf("drew %v of the rows, want %v", got, share)
		}
	}
}
