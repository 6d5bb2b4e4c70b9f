package ingest

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/minio/minlz"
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

func TestPiecesOfAnySizeComeBackWhole(t *testing.T) {
	sizes := []int{1, pieceBytes, minlz.MaxBlockSize + 1, minlz.MaxBlockSize, 1000}
	content := func(size int) []byte { return bytes.Repeat([]byte("80|NaN|"), size/7+1)[:size] }
	var stored [][]byte
	s := startShards(1, func(_ int, piece []byte) error {
		stored = append(stored, bytes.Clone(piece))
		return nil
	})
	for _, size := range sizes {
		s.queue <- piece{data: content(size), compress: true}
	}
	if err := s.stop(); err != nil {
		t.Fatal(err)
	}
	var room []byte
	for i, size := range sizes {
		if got, err := unpackPiece(&room, stored[i]); err != nil || !bytes.Equal(got, content(size)) {
			t.Errorf("%d bytes came back as %d: %v", size, len(got), err)
		}
	}
	if len(stored[1]) > pieceBytes/2 {
		t.Errorf("a repetitive piece takes %d bytes", len(stored[1]))
	}
}
