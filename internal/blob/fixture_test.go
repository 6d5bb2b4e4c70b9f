package blob_test

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/forewarn/forewarn/internal/blob"
	"github.com/forewarn/forewarn/internal/blob/blobtest"
	"github.com/forewarn/forewarn/internal/fault"
)

// eachBackEnd runs one suite on an empty location of every kind.
func eachBackEnd(t *testing.T, suite func(t *testing.T, location string)) {
	t.Run("folder", func(t *testing.T) { suite(t, t.TempDir()+"/not yet") })
	t.Run("fake S3", func(t *testing.T) {
		server := blobtest.Fake(t)
		// Only a host name shows whether the bucket is kept out of it.
		server.URL = strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
		suite(t, server.Use(t).Bucket(t)+"/some/prefix")
	})
	t.Run("faulty S3", func(t *testing.T) {
		server := blobtest.Fake(t)
		faults := blobtest.Rough(1)
		faults.Stalls = 0 // each costs seconds, so they have their own test
		blobtest.NewProxy(t, server, faults).Use(t)
		suite(t, server.Bucket(t))
	})
	t.Run("real S3", func(t *testing.T) { suite(t, blobtest.Real(t).Use(t).Bucket(t)+"/prefix") })
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func checkIs(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got %v, want %v", err, want)
	}
}

func checkInputFault(t *testing.T, err error, text string) {
	t.Helper()
	if !fault.IsInput(err) || !blob.IsPermanent(err) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want a permanent input fault with %q", err, text)
	}
}

func checkKeys(t *testing.T, objects []blob.Object, want ...string) {
	t.Helper()
	var keys []string
	for _, object := range objects {
		keys = append(keys, object.Key)
	}
	if !slices.Equal(keys, want) {
		t.Fatalf("listed %q, want %q", keys, want)
	}
}

// fill gives each key itself as its content.
func fill(t testing.TB, location string, keys ...string) blob.Store {
	t.Helper()
	store, err := blob.Open(t.Context(), location, blob.Options{})
	check(t, err)
	for _, key := range keys {
		check(t, store.Put(t.Context(), key, []byte(key)))
	}
	return store
}

func list(t testing.TB, in blob.Inputs, location string) []blob.Object {
	t.Helper()
	objects, err := in.List(t.Context(), location)
	check(t, err)
	return objects
}

func noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

func link(t *testing.T, target string, name ...string) {
	t.Helper()
	if err := os.Symlink(target, filepath.Join(name...)); err != nil {
		t.Skip("cannot make links:", err)
	}
}
