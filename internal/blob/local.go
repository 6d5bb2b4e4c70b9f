package blob

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/forewarn/forewarn/internal/fault"
)

const (
	// partialFolder holds objects while they are being written.
	partialFolder = ".forewarn-partial"
	// abandonedAfter is the age at which a partial object must be a killed process's.
	abandonedAfter = time.Hour
)

// localStore does not sync: its callers' checksums notice what a power cut spoils.
type localStore struct {
	root  string
	swept sync.Once
}

func openLocal(location string) (Store, error) {
	if err := checkLocal(location); err != nil {
		return nil, err
	}
	root, err := filepath.Abs(location)
	return &localStore{root: root}, err
}

func checkLocal(location string) error {
	if location == "" || strings.Contains(location, "://") {
		return fault.Inputf("%q is not a location that forewarn can use. Give a path or s3://bucket/prefix", location)
	}
	return nil
}

func (s *localStore) path(ctx context.Context, key string) (string, error) {
	if err := checkKey(key); err != nil {
		return "", err
	}
	return filepath.Join(s.root, filepath.FromSlash(key)), ctx.Err()
}

func (s *localStore) List(ctx context.Context, prefix string) ([]Object, error) {
	var objects []Object
	err := fs.WalkDir(os.DirFS(s.root), ".", func(key string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		switch {
		case err != nil || key == ".":
		case entry.IsDir():
			if key == partialFolder || !strings.HasPrefix(key+"/", prefix) && !strings.HasPrefix(prefix, key+"/") {
				return fs.SkipDir
			}
		case strings.HasPrefix(key, prefix):
			if info, err = entry.Info(); err == nil {
				objects = append(objects, Object{Key: key, Size: info.Size(), Modified: info.ModTime()})
			}
		}
		if err == nil || errors.Is(err, fs.ErrNotExist) { // not made yet, or deleted meanwhile
			return ctx.Err()
		}
		return err
	})
	sortByKey(objects)
	return objects, ExplainDisk(err)
}

func (s *localStore) Stat(ctx context.Context, key string) (Object, error) {
	path, err := s.path(ctx, key)
	if err != nil {
		return Object{}, err
	}
	object := Object{Key: key}
	err = describeFile(ctx, path, &object)
	return object, readError(path, err)
}

func (s *localStore) Get(ctx context.Context, key string) ([]byte, error) {
	path, err := s.path(ctx, key)
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	return data, readError(path, err)
}

func readError(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return notFound(path)
	}
	return ExplainDisk(err)
}

func (s *localStore) Put(ctx context.Context, key string, data []byte) error {
	path, err := s.path(ctx, key)
	if err != nil {
		return err
	}
	s.swept.Do(s.removeAbandoned)
	return ExplainDisk(s.write(path, data))
}

func (s *localStore) write(path string, data []byte) error {
	partial := filepath.Join(s.root, partialFolder)
	for _, folder := range []string{partial, filepath.Dir(path)} {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return err
		}
	}
	file, err := os.CreateTemp(partial, "")
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name()) // removeAbandoned gets another chance
	}
	return err
}

// removeAbandoned only tidies up, so it ignores errors.
func (s *localStore) removeAbandoned() {
	partial := filepath.Join(s.root, partialFolder)
	entries, _ := os.ReadDir(partial)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = os.Remove(filepath.Join(partial, entry.Name()))
		}
	}
}

func (s *localStore) Delete(ctx context.Context, key string) error {
	path, err := s.path(ctx, key)
	if err != nil {
		return err
	}
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return ExplainDisk(err)
	}
	return nil
}
