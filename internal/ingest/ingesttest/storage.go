// Package ingesttest lets tests read local files through package ingest.
package ingesttest

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/ingest"
)

// Local is an ingest.Storage over the file system. It does not track versions.
type Local struct{}

// List lists a file, or the files under a folder.
func (Local) List(_ context.Context, location string) ([]ingest.File, error) {
	info, err := os.Stat(location)
	if err != nil {
		return nil, fault.Place{File: location}.Errorf("there is no such file or folder")
	}
	if !info.IsDir() {
		return []ingest.File{{Name: info.Name(), Size: info.Size()}}, nil
	}
	var files []ingest.File
	err = fs.WalkDir(os.DirFS(location), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			files = append(files, ingest.File{Name: name, Size: info.Size()})
		}
		return err
	})
	slices.SortFunc(files, func(a, b ingest.File) int { return strings.Compare(a.Name, b.Name) })
	return files, err
}

// Open opens one listed file.
func (Local) Open(_ context.Context, location string, file ingest.File) (ingest.Content, error) {
	return os.Open(namer(location)(file))
}

// ReadAll reads listed files.
func (Local) ReadAll(_ context.Context, location string, files []ingest.File) ([][]byte, error) {
	name, contents := namer(location), make([][]byte, len(files))
	for i, file := range files {
		var err error
		if contents[i], err = os.ReadFile(name(file)); err != nil {
			return nil, err
		}
	}
	return contents, nil
}

func namer(location string) func(ingest.File) string {
	if info, err := os.Stat(location); err == nil && !info.IsDir() {
		return func(ingest.File) string { return location }
	}
	return func(file ingest.File) string { return filepath.Join(location, filepath.FromSlash(file.Name)) }
}
