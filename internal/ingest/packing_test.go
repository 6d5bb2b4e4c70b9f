package ingest

import (
	"bytes"
	"testing"

	"github.com/minio/minlz"
)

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
