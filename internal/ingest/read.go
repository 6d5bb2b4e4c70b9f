package ingest

import (
	"context"
	"os"
	"slices"

	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/parallel"
)

const defaultShardSize = 1000

// Read reads a whole site without a store. Shards are parsed in parallel and passed to each one
// at a time, in a fixed order. It does not call Check.
func Read(ctx context.Context, storage Storage, request Request, each func(*icu.Cohort) error) (Quality, error) {
	if request.ShardSize <= 0 {
		request.ShardSize = defaultShardSize
	}
	source, err := Survey(ctx, storage, request)
	if err != nil {
		return Quality{}, err
	}
	if source.FilePerStay {
		shards := slices.Collect(slices.Chunk(source.Files[request.Site.Data], request.ShardSize))
		return inOrder(ctx, Quality{Ignored: source.Ignored}, len(shards), each, func(i int) (*icu.Cohort, Quality, error) {
			return ParseFiles(ctx, storage, request, shards[i])
		})
	}
	var pieces spill
	defer pieces.close()
	quality, err := Split(ctx, storage, source, pieces.add)
	if err != nil {
		return Quality{}, err
	}
	return inOrder(ctx, quality, len(pieces.shards), each, func(i int) (*icu.Cohort, Quality, error) {
		shard, err := pieces.get(i)
		if err != nil {
			return nil, Quality{}, err
		}
		return ParsePieces(ctx, request, shard)
	})
}

func inOrder(ctx context.Context, total Quality, shards int, each func(*icu.Cohort) error, parse func(int) (*icu.Cohort, Quality, error)) (Quality, error) {
	turns := make([]chan bool, shards+1) // true if all shards before went well
	for i := range turns {
		turns[i] = make(chan bool, 1)
	}
	turns[0] <- true
	err := parallel.For(ctx, shards, func(i int) (err error) {
		cohort, quality, err := parse(i)
		var proceed bool
		select {
		case proceed = <-turns[i]:
		case <-ctx.Done():
			return ctx.Err()
		}
		if proceed && err == nil {
			if total.Add(quality); len(cohort.Stays) > 0 {
				err = each(cohort)
			}
		}
		turns[i+1] <- proceed && err == nil
		return err
	})
	return total, err
}

// spill keeps pieces in memory, and those past a budget in a private temporary file.
type spill struct {
	shards [][]spilled
	held   int
	file   *os.File
	size   int64
}

type spilled struct {
	data   []byte // nil if in the file
	at     int64
	length int
}

const spillAfterBytes = 128 << 20

func (s *spill) add(shard int, piece []byte) (err error) {
	for len(s.shards) <= shard {
		s.shards = append(s.shards, nil)
	}
	if s.held += len(piece); s.held <= spillAfterBytes {
		s.shards[shard] = append(s.shards[shard], spilled{data: slices.Clone(piece)})
		return nil
	}
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "forewarn-*"); err != nil {
			return err
		}
		// Where an open file can be removed, not even a crash leaves patients' data behind.
		_ = os.Remove(s.file.Name())
	}
	s.shards[shard] = append(s.shards[shard], spilled{at: s.size, length: len(piece)})
	s.size += int64(len(piece))
	_, err = s.file.Write(piece)
	return err
}

func (s *spill) get(shard int) ([][]byte, error) {
	var pieces [][]byte
	for _, piece := range s.shards[shard] {
		if piece.data == nil {
			piece.data = make([]byte, piece.length)
			if _, err := s.file.ReadAt(piece.data, piece.at); err != nil {
				return nil, err
			}
		}
		pieces = append(pieces, piece.data)
	}
	return pieces, nil
}

func (s *spill) close() {
	if s.file != nil {
		closeInput(s.file)
		_ = os.Remove(s.file.Name()) // already gone, except on Windows
	}
}
