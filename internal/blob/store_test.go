package blob_test

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/forewarn/forewarn/internal/blob"
	"github.com/forewarn/forewarn/internal/parallel"
)

func TestStoreKeepsWhatIsPut(t *testing.T) {
	eachBackEnd(t, func(t *testing.T, location string) {
		ctx, store := t.Context(), fill(t, location)
		for key, data := range map[string][]byte{"empty": {}, "a b/c+d%20#é&=.x": []byte("odd"), "deep/er/large": noise(1, 3<<20)} {
			_, err := store.Get(ctx, key)
			checkIs(t, err, blob.ErrNotFound)
			_, err = store.Stat(ctx, key)
			checkIs(t, err, blob.ErrNotFound)

			check(t, store.Put(ctx, key, data))
			got, err := store.Get(ctx, key)
			check(t, err)
			first, err := store.Stat(ctx, key)
			check(t, err)
			if !bytes.Equal(got, data) || first.Key != key || first.Size != int64(len(data)) || time.Since(first.Modified).Abs() > time.Hour {
				t.Errorf("%s: read %d bytes of %d, described as %+v", key, len(got), len(data), first)
			}
			listed, err := store.List(ctx, "")
			check(t, err)
			checkKeys(t, listed, key)

			check(t, store.Put(ctx, key, noise(2, max(1, len(data)))))
			second, err := store.Stat(ctx, key)
			if check(t, err); second.Version == first.Version {
				t.Errorf("%s kept version %q", key, first.Version)
			}

			for range 2 {
				check(t, store.Delete(ctx, key))
			}
			_, err = store.Get(ctx, key)
			checkIs(t, err, blob.ErrNotFound)
		}
	})
}

func TestStoreListsByPrefixAcrossPages(t *testing.T) {
	eachBackEnd(t, func(t *testing.T, location string) {
		store := fill(t, location+"/store", "a.x", "a/1", "a/2/3", "ab", "b")
		fill(t, location+"/store2", "a/neighbour")
		many := make([]string, 1100)
		check(t, parallel.Limit(t.Context(), len(many), 32, func(i int) error {
			many[i] = fmt.Sprintf("many/%04d", i)
			return store.Put(t.Context(), many[i], nil)
		}))
		for prefix, want := range map[string][]string{"a": {"a.x", "a/1", "a/2/3", "ab"}, "a/": {"a/1", "a/2/3"}, "a/2/": {"a/2/3"}, "c": nil, "many/": many} {
			objects, err := store.List(t.Context(), prefix)
			check(t, err)
			checkKeys(t, objects, want...)
		}
	})
}

func TestStoreNeverShowsPartOfAnObject(t *testing.T) {
	eachBackEnd(t, func(t *testing.T, location string) {
		store, versions := fill(t, location), [][]byte{noise(1, 200_000), noise(2, 300_000)}
		check(t, store.Put(t.Context(), "key", versions[0]))
		check(t, parallel.Limit(t.Context(), 90, 6, func(i int) error {
			if i%3 == 0 {
				return store.Put(t.Context(), "key", versions[i%2])
			}
			data, err := store.Get(t.Context(), "key")
			if err == nil && !bytes.Equal(data, versions[0]) && !bytes.Equal(data, versions[1]) {
				return fmt.Errorf("read %d bytes that nobody wrote", len(data))
			}
			return err
		}))
	})
}

func TestStoreRefusesBadKeysAndHeedsCancellation(t *testing.T) {
	eachBackEnd(t, func(t *testing.T, location string) {
		store := fill(t, location, "key")
		for _, key := range []string{"", ".", "../up", "a/../b", "/root", "a//b", "folder/"} {
			_, getErr := store.Get(t.Context(), key)
			_, statErr := store.Stat(t.Context(), key)
			for _, err := range []error{getErr, statErr, store.Put(t.Context(), key, nil), store.Delete(t.Context(), key)} {
				if !blob.IsPermanent(err) {
					t.Errorf("%q gave %v", key, err)
				}
			}
		}
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		_, err := store.Get(ctx, "key")
		checkIs(t, err, context.Canceled)
		checkIs(t, store.Put(ctx, "key", nil), context.Canceled)
	})
}

func TestOpenRefusesOtherLocations(t *testing.T) {
	for _, location := range []string{"", "gs://bucket", "s3://", "s3://host:9000/bucket", "s3://bucket/a/../b"} {
		_, err := blob.Open(t.Context(), location, blob.Options{})
		checkInputFault(t, err, "s3://bucket/prefix")
	}
}

func TestLocalStoreIsPrivateAndTidy(t *testing.T) {
	root := filepath.Join(t.TempDir(), "store")
	fill(t, root, "a/b")
	check(t, filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %s", path, info.Mode())
		}
		return err
	}))

	partial := filepath.Join(root, ".forewarn-partial")
	for name, age := range map[string]time.Duration{"abandoned": 2 * time.Hour, "in use": 0} {
		check(t, os.WriteFile(filepath.Join(partial, name), nil, 0o600))
		check(t, os.Chtimes(filepath.Join(partial, name), time.Time{}, time.Now().Add(-age)))
	}
	objects, err := fill(t, root, "c").List(t.Context(), "")
	check(t, err)
	checkKeys(t, objects, "a/b", "c")
	if left, _ := os.ReadDir(partial); len(left) != 1 || left[0].Name() != "in use" {
		t.Errorf("left %v", left)
	}
	checkInputFault(t, fill(t, root).Put(t.Context(), "c/d", nil), "folder is needed")
}

func TestFullDiskIsPermanent(t *testing.T) {
	err := blob.ExplainDisk(&fs.PathError{Op: "write", Path: "somewhere", Err: syscall.ENOSPC})
	if checkIs(t, err, blob.ErrDiskFull); !blob.IsPermanent(err) || blob.IsPermanent(syscall.EIO) {
		t.Errorf("wrong about which of %v and %v is permanent", err, syscall.EIO)
	}
}
