package gbdt

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func naiveBin(cuts []float32, value float32) (bin uint8) {
	for _, cut := range cuts {
		bin += bit(value >= cut)
	}
	return bin
}

func TestFewValuesGetABinEach(t *testing.T) {
	const lowest = -math.MaxFloat32
	next := math.Nextafter32(1, 2)
	got := NewCuts([][]float32{
		{3, nan, -2, 3, 0, float32(math.Copysign(0, -1)), float32(math.Inf(1))}, {nan}, {7, 7}, {}, {1, next},
	}, 63)
	want := Cuts{{lowest, -1, 1.5}, {lowest}, {lowest}, {lowest}, {lowest, next}}
	if !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestBinsAreEvenBesideACommonValue(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, common := range []float32{-9, 0, 9} {
		for _, bins := range []int{16, 63, 256} {
			column := slices.Repeat([]float32{common}, 40_000)
			for i := range 20_000 {
				column[i] = float32(random.NormFloat64())
			}
			cuts := NewCuts([][]float32{column}, bins)[0]
			counts := make([]int, len(cuts)+1)
			for _, value := range column[:20_000] {
				counts[naiveBin(cuts, value)]++
			}
			if len(cuts) != min(bins, 255) || slices.Max(counts) > 2*20_000/bins {
				t.Errorf("%d bins beside %v hold %v", bins, common, counts)
			}
			random.Shuffle(len(column), func(i, j int) { column[i], column[j] = column[j], column[i] })
			if !slices.Equal(cuts, NewCuts([][]float32{column}, bins)[0]) {
				t.Error("the cuts depend on the order of rows")
			}
		}
	}
}

func TestPutBinsItsRowsAndNoOthers(t *testing.T) {
	eachKernel(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(2, 1))
		for bins := 1; bins <= maxValueBins; bins++ {
			cuts := []float32{-math.MaxFloat32}
			for i := 1; i < bins; i++ {
				cuts = append(cuts, float32(i-bins/2))
			}
			values := slices.Clone(awkwardValues)
			for range 300 {
				values = append(values, float32(random.IntN(2*bins+8)-bins-4)/2)
			}
			data, at, from := NewDataset(Cuts{cuts}, 400), random.IntN(50), random.IntN(3)
			to := len(values) - random.IntN(40)
			data.Put(at, [][]float32{values}, from, to)
			want := make([]uint8, data.stride)
			for i, value := range values[from:to] {
				want[at+i] = naiveBin(cuts, value)
			}
			if !slices.Equal(data.column(0), want) {
				t.Fatalf("with %d bins got %v, want %v", bins, data.column(0), want)
			}
		}
	})
}
