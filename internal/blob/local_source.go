package blob

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/parallel"
)

type localSource struct {
	location string // as the user gave it
	root     string
	info     fs.FileInfo
	fence    *fence
}

func newLocalSource(location string, allow []string) (source, error) {
	if err := checkLocal(location); err != nil {
		return nil, err
	}
	root, err := filepath.Abs(location)
	if err != nil {
		return nil, err
	}
	s := &localSource{location: location, root: root, fence: newFence(allow)}
	if err := s.fence.check(root); err != nil {
		return nil, err
	}
	if s.info, err = os.Stat(root); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, ExplainDisk(err)
	}
	return s, nil
}

func (s *localSource) width() int { return runtime.GOMAXPROCS(0) }

func (s *localSource) path(key string) (string, error) {
	if s.info != nil && !s.info.IsDir() {
		return s.root, nil
	}
	path := s.root + string(filepath.Separator) + filepath.FromSlash(key)
	return path, s.fence.check(path)
}

func (s *localSource) list(ctx context.Context) (objects []Object, err error) {
	place := fault.Place{File: s.location}
	switch {
	case s.info == nil:
		return nil, place.Errorf("there is no such file or folder. Check the path")
	case s.info.IsDir():
		if objects, err = s.walk(ctx, nil, "", nil); err != nil {
			return nil, err
		}
	case s.info.Mode().IsRegular():
		objects = []Object{{Key: filepath.Base(s.root)}}
	default:
		return nil, place.Errorf("this is a pipe or a device, and the data is read more than once. Save it to a file")
	}
	err = parallel.For(ctx, len(objects), func(i int) error {
		path, err := s.path(objects[i].Key)
		if err != nil {
			return err
		}
		err = describeFile(ctx, path, &objects[i])
		if s.info.IsDir() && isHidden(filepath.Base(path)) && ctx.Err() == nil {
			return nil // such as another user's .DS_Store, or a file that rsync is still writing
		}
		return goneIsChanged(objects[i], readError(path, err))
	})
	return slices.DeleteFunc(objects, func(object Object) bool { return object.Version == "" }), err
}

// walk appends the keys of the files below folder, which is empty or ends in a slash.
func (s *localSource) walk(ctx context.Context, objects []Object, folder string, parents []fs.FileInfo) ([]Object, error) {
	path, err := s.path(folder)
	if err != nil {
		return nil, err
	}
	info, entries, err := readFolder(path)
	if err != nil {
		return nil, goneIsChanged(Object{Key: folder}, readError(path, err))
	}
	if slices.ContainsFunc(parents, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) }) {
		return objects, nil // a link back up, to files that are listed anyway
	}
	for _, entry := range entries {
		key, kind := folder+entry.Name(), entry.Type()
		if kind&(fs.ModeSymlink|fs.ModeIrregular) != 0 {
			if kind, err = s.follow(key); err != nil && !isHidden(entry.Name()) {
				return nil, err
			}
		}
		switch {
		case kind.IsRegular():
			objects = append(objects, Object{Key: key})
		case kind.IsDir() && !isHidden(entry.Name()) && entry.Name() != "lost+found":
			if objects, err = s.walk(ctx, objects, key+"/", append(parents, info)); err != nil {
				return nil, err
			}
		}
	}
	return objects, ctx.Err()
}

func readFolder(path string) (fs.FileInfo, []fs.DirEntry, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, nil, err
	}
	entries, err := os.ReadDir(path)
	return info, entries, err
}

// follow gives the kind of file that a link leads to.
func (s *localSource) follow(key string) (fs.FileMode, error) {
	path, err := s.path(key)
	if err != nil {
		return fs.ModeSymlink, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return fs.ModeSymlink, fault.Place{File: path}.Errorf("this link cannot be followed (%v). Mend or remove it", errors.Unwrap(err))
	}
	return info.Mode().Type() &^ fs.ModeIrregular, nil
}

func (s *localSource) openObject(object Object) (*os.File, error) {
	path, err := s.path(object.Key)
	if err != nil {
		return nil, err
	}
	file, err := openFile(path)
	return file, readError(path, err)
}

func (s *localSource) read(_ context.Context, object Object) ([]byte, error) {
	file, err := s.openObject(object)
	if err != nil {
		return nil, err
	}
	defer closeRead(file)
	data := make([]byte, object.Size+1) // the spare byte shows a file that has grown
	n, err := io.ReadAtLeast(file, data, max(int(object.Size), 1))
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, err
	}
	if versionOf(xxh3.Hash128(data[:n])) != object.Version {
		return nil, changed(file.Name())
	}
	return data[:n], nil
}

// open checks the whole file and remembers each block's hash, so that a later change shows too.
func (s *localSource) open(ctx context.Context, object Object) (Content, error) {
	file, err := s.openObject(object)
	if err != nil {
		return nil, err
	}
	var sums []uint64
	version, err := hashFile(ctx, file, object.Size, func(block []byte) { sums = append(sums, xxh3.Hash(block)) })
	if info, statErr := file.Stat(); err == nil && (version != object.Version || statErr != nil || info.Size() != object.Size) {
		err = changed(file.Name())
	}
	if err != nil {
		closeRead(file)
		return nil, err
	}
	return newContent(blocks{
		size: object.Size, blockSize: localBlock, close: file.Close,
		fetch: func(offset int64, length int) ([]byte, error) {
			block := make([]byte, length)
			n, err := file.ReadAt(block, offset)
			if err != nil && !errors.Is(err, io.EOF) {
				return nil, err
			}
			if xxh3.Hash(block[:n]) != sums[offset/localBlock] {
				return nil, changed(file.Name())
			}
			return block, ctx.Err()
		},
	}), nil
}
