// Package blob reads and writes whole objects, in a local folder or under an S3 prefix.
//
// A Store holds what forewarn makes; Inputs reads what users bring. Passing faults of S3 are
// retried here for some seconds. An error for which IsPermanent holds is not worth another try.
package blob

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Object describes a file or an S3 object.
type Object struct {
	Key      string // a slash path relative to the location
	Size     int64
	Modified time.Time
	Version  string // changes whenever the content does: an ETag, or a local file's hash
}

// Options say how to reach S3. The endpoint and credentials come from the usual AWS settings.
type Options struct {
	Anonymous bool // send no credentials, as a public bucket needs
	Region    string
}

// Store holds objects under slash paths without empty, "." or ".." parts.
// It is safe for concurrent use, also by several processes.
type Store interface {
	// List returns the objects whose keys begin with prefix, sorted by key. Version may be empty.
	List(ctx context.Context, prefix string) ([]Object, error)
	// Stat describes an object, or fails with ErrNotFound.
	Stat(ctx context.Context, key string) (Object, error)
	// Get reads an object, or fails with ErrNotFound.
	Get(ctx context.Context, key string) ([]byte, error)
	// Put writes an object whole or not at all, in place of any earlier one.
	Put(ctx context.Context, key string, data []byte) error
	// Delete removes an object, if it is there.
	Delete(ctx context.Context, key string) error
}

// Open returns the store at a location: s3://bucket/prefix, or a folder that need not exist yet.
func Open(ctx context.Context, location string, options Options) (Store, error) {
	if IsS3(location) {
		return openS3(ctx, location, options)
	}
	return openLocal(location)
}

// IsS3 reports whether a location is in S3 and not on this machine.
func IsS3(location string) bool { return strings.HasPrefix(location, s3Scheme) }

func checkKey(key string) error {
	if key == "." || !fs.ValidPath(key) || !filepath.IsLocal(key) {
		return fmt.Errorf("%q is %w", key, errBadKey)
	}
	return nil
}

func sortByKey(objects []Object) {
	slices.SortFunc(objects, func(a, b Object) int { return strings.Compare(a.Key, b.Key) })
}
