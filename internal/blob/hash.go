package blob

import (
	"context"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"sync"
	"syscall"

	"github.com/djherbis/times"
	"github.com/zeebo/xxh3"
)

const localBlock = 256 << 10

var blockBuffers = sync.Pool{New: func() any { return new([localBlock]byte) }}

func versionOf(sum xxh3.Uint128) string {
	bytes := sum.Bytes()
	return hex.EncodeToString(bytes[:])
}

// hashFile gives the Version of a file of the given size, and shows each block to visit.
// It fails with ErrChanged if the file is shorter or longer.
func hashFile(ctx context.Context, file *os.File, size int64, visit func(block []byte)) (string, error) {
	buffer := blockBuffers.Get().(*[localBlock]byte)
	defer blockBuffers.Put(buffer)
	var hasher *xxh3.Hasher
	for left := size; ctx.Err() == nil; left -= localBlock {
		want := int(min(left, localBlock))
		n, err := io.ReadAtLeast(file, buffer[:], want)
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || err == nil && n != want {
			return "", changed(file.Name())
		} else if err != nil {
			return "", err
		}
		block := buffer[:n]
		visit(block)
		if size < localBlock {
			return versionOf(xxh3.Hash128(block)), nil
		}
		if hasher == nil {
			hasher = xxh3.New()
		}
		_, _ = hasher.Write(block) // never fails
		if left <= localBlock {
			return versionOf(hasher.Sum128()), nil
		}
	}
	return "", ctx.Err()
}

// describeFile fills in all of object but its key.
func describeFile(ctx context.Context, path string, object *Object) error {
	file, err := openFile(path)
	if err != nil {
		return err
	}
	defer closeRead(file)
	info, err := file.Stat()
	if err != nil {
		return err
	}
	object.Size, object.Modified = info.Size(), info.ModTime()
	// Copying tools keep a file's old time. This one says when it came here.
	if stamps := times.Get(info); stamps.HasChangeTime() {
		object.Modified = stamps.ChangeTime()
	} else if stamps.HasBirthTime() && stamps.BirthTime().After(object.Modified) {
		object.Modified = stamps.BirthTime()
	}
	object.Version, err = hashFile(ctx, file, object.Size, func([]byte) {})
	return err
}

// openFile does not wait for the writer of a pipe, and saves Go four system calls a file.
func openFile(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// closeRead closes what was only read, which can lose nothing.
func closeRead(reader io.Closer) { _ = reader.Close() }
