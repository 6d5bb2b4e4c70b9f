package blob

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/forewarn/forewarn/internal/parallel"
)

// Inputs reads users' data. A location is a folder, an S3 prefix, or one file or object.
// A location that is missing, denied or not allowed gives a fault.Input.
type Inputs struct {
	Options Options
	Allow   []string // if not empty, the only locations that may be read, with all below them
}

// Content is an open file. Every byte that it gives belongs to the version that was opened.
// ReadAt is safe for concurrent use.
type Content interface {
	io.Reader
	io.ReaderAt
	io.Closer
}

// source is one location of Inputs. A listed object that is gone gives ErrNotFound.
type source interface {
	list(ctx context.Context) ([]Object, error)
	open(ctx context.Context, object Object) (Content, error)
	read(ctx context.Context, object Object) ([]byte, error)
	width() int // how many reads at once pay
}

func (in Inputs) source(ctx context.Context, location string, objects ...Object) (source, error) {
	for _, object := range objects {
		if !filepath.IsLocal(object.Key) || hasDotPart(object.Key) {
			return nil, fmt.Errorf("%q is %w", object.Key, errBadKey)
		}
	}
	if IsS3(location) {
		return newS3Source(ctx, location, in.Options, in.Allow)
	}
	return newLocalSource(location, in.Allow)
}

// List returns all files at or below a location, sorted by key, with their versions. The key of
// a location that is one file is its base name. Hidden folders, such as .git, are left out.
func (in Inputs) List(ctx context.Context, location string) ([]Object, error) {
	from, err := in.source(ctx, location)
	if err != nil {
		return nil, err
	}
	objects, err := from.list(ctx)
	if err != nil {
		return nil, err
	}
	sortByKey(objects)
	return objects, nil
}

// Open streams a listed file. It, or a later read, fails with ErrChanged if the file has changed.
func (in Inputs) Open(ctx context.Context, location string, object Object) (Content, error) {
	from, err := in.source(ctx, location, object)
	if err != nil {
		return nil, err
	}
	content, err := from.open(ctx, object)
	return content, goneIsChanged(object, err)
}

// ReadAll reads many small listed files concurrently. It fails with ErrChanged if any has changed.
func (in Inputs) ReadAll(ctx context.Context, location string, objects []Object) ([][]byte, error) {
	from, err := in.source(ctx, location, objects...)
	if err != nil {
		return nil, err
	}
	contents := make([][]byte, len(objects))
	err = parallel.Limit(ctx, len(objects), from.width(), func(i int) (err error) {
		contents[i], err = from.read(ctx, objects[i])
		return goneIsChanged(objects[i], err)
	})
	if err != nil {
		return nil, err
	}
	return contents, nil
}

func goneIsChanged(object Object, err error) error {
	if errors.Is(err, ErrNotFound) {
		return changed(object.Key)
	}
	return err
}

func isHidden(name string) bool { return strings.HasPrefix(name, ".") }

func hasDotPart(key string) bool {
	key = "/" + key + "/"
	return strings.Contains(key, "/../") || strings.Contains(key, "/./")
}
