// Package sitedata joins a study to its files: it says what to read for a site, and from where.
package sitedata

import (
	"bytes"
	"context"

	"github.com/forewarn/forewarn/internal/blob"
	"github.com/forewarn/forewarn/internal/ingest"
	"github.com/forewarn/forewarn/internal/output"
	"github.com/forewarn/forewarn/internal/study"
)

// Storage gives the readers a site's files. It lists each location once, so that all steps of a
// plan see the same files. List is not safe for concurrent use.
type Storage struct {
	inputs blob.Inputs
	listed map[string][]blob.Object
}

// NewStorage reads with the site's access settings, and only within allow if that is not empty.
func NewStorage(access study.Access, allow []string) *Storage {
	options := blob.Options{Anonymous: access.Anonymous, Region: access.Region}
	return &Storage{inputs: blob.Inputs{Options: options, Allow: allow}, listed: map[string][]blob.Object{}}
}

func (s *Storage) objects(ctx context.Context, location string) ([]blob.Object, error) {
	if objects, ok := s.listed[location]; ok {
		return objects, nil
	}
	objects, err := s.inputs.List(ctx, location)
	if err != nil {
		return nil, err
	}
	objects, err = output.WithoutOwn(objects, func(manifest blob.Object) ([]byte, error) {
		contents, err := s.inputs.ReadAll(ctx, location, []blob.Object{manifest})
		return bytes.Join(contents, nil), err
	})
	if err == nil {
		s.listed[location] = objects
	}
	return objects, err
}

// List implements ingest.Storage.
func (s *Storage) List(ctx context.Context, location string) ([]ingest.File, error) {
	objects, err := s.objects(ctx, location)
	files := make([]ingest.File, len(objects))
	for i, object := range objects {
		files[i] = ingest.File{Name: object.Key, Size: object.Size, Version: object.Version}
	}
	return files, err
}

// Open implements ingest.Storage.
func (s *Storage) Open(ctx context.Context, location string, file ingest.File) (ingest.Content, error) {
	return s.inputs.Open(ctx, location, object(file))
}

// ReadAll implements ingest.Storage.
func (s *Storage) ReadAll(ctx context.Context, location string, files []ingest.File) ([][]byte, error) {
	objects := make([]blob.Object, len(files))
	for i, file := range files {
		objects[i] = object(file)
	}
	return s.inputs.ReadAll(ctx, location, objects)
}

func object(file ingest.File) blob.Object {
	return blob.Object{Key: file.Name, Size: file.Size, Version: file.Version}
}
