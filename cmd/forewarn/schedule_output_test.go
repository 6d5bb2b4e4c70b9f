package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnOutputIsKnownUnderAnySpelling(t *testing.T) {
	require.Equal(t, placeOf("s3://bucket/watch"), placeOf("s3://bucket/watch/"))
	folder, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
	require.NotEqual(t, placeOf(filepath.Join(folder, "a")), placeOf(filepath.Join(folder, "b")))
	if err := os.Symlink(folder, link); err != nil {
		t.Skip(err)
	}
	require.Equal(t, placeOf(filepath.Join(folder, "not", "yet")), placeOf(filepath.Join(link, "not", "yet")))
}
