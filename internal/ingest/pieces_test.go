package ingest

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestAValueKeepsItsBitsInAPiece(t *testing.T) {
	numbers := []float64{0, math.Copysign(0, -1), 36.11, -0.001, 0.0005, 2147483.647, 2147483.648, -2147483.648, 1e300, math.Inf(-1)}
	random := rand.New(rand.NewPCG(1, 2))
	for range 10_000 {
		numbers = append(numbers, random.NormFloat64(), float64(random.Int32())/1000)
	}
	var buffer []byte
	for i, number := range numbers {
		buffer = appendValue(buffer, value{uint16(i), ^uint16(i), number})
	}
	records := cursor(buffer)
	for i, number := range numbers {
		if got := records.value(); got != (value{uint16(i), ^uint16(i), number}) || math.Signbit(got.number) != math.Signbit(number) {
			t.Fatalf("%v came back as %+v", number, got)
		}
	}
}
