package blob

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/forewarn/forewarn/internal/fault"
)

const (
	s3Block = 1 << 20
	s3Ahead = 8
)

type s3Source struct {
	bucket *bucket
	prefix string // of a folder, or the key of the only object
}

func newS3Source(ctx context.Context, location string, options Options, allow []string) (source, error) {
	if err := checkS3Allowed(location, allow); err != nil {
		return nil, err
	}
	bucket, prefix, err := openBucket(ctx, location, options)
	return s3Source{bucket, prefix}, err
}

func (s s3Source) width() int { return s3Width }

// single describes the object that the location names, or fails with ErrNotFound if it is a folder.
func (s s3Source) single(ctx context.Context) (Object, error) {
	if s.prefix == asFolder(s.prefix) {
		return Object{}, ErrNotFound
	}
	object, err := s.bucket.head(ctx, s.prefix)
	object.Key = path.Base(s.prefix)
	if fault.IsInput(err) { // a policy for prefix/* denies this, and a listing's error says more
		err = ErrNotFound
	}
	return object, err
}

func (s s3Source) list(ctx context.Context) ([]Object, error) {
	object, err := s.single(ctx)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return nil, err
	}
	found := err == nil
	var objects []Object
	if !found || object.Size == 0 { // some tools mark a folder with an empty object of its name
		if objects, err = s.bucket.list(ctx, asFolder(s.prefix), ""); err != nil && !found {
			return nil, err
		}
	}
	if found && len(objects) == 0 {
		objects = []Object{object}
	}
	place := fault.Place{File: s.bucket.url(s.prefix)}
	if len(objects) == 0 {
		return nil, place.Errorf("there is no such object, and none below it. Check the location")
	}
	if slices.ContainsFunc(objects, func(object Object) bool { return object.Version == "" && object.Size > 0 }) {
		return nil, place.Errorf("the server gives no ETag for some objects, so a change would go unnoticed. Upload them through S3, or read them from a folder")
	}
	return slices.DeleteFunc(objects, func(object Object) bool {
		folder, _ := path.Split(object.Key)
		return strings.Contains("/"+folder, "/.")
	}), nil
}

func (s s3Source) key(ctx context.Context, object Object) (string, error) {
	if object.Key == path.Base(s.prefix) {
		single, err := s.single(ctx)
		if err == nil && (single.Size > 0 || object.Size == 0) {
			return s.prefix, nil
		} else if err != nil && !errors.Is(err, ErrNotFound) {
			return "", err
		}
	}
	return asFolder(s.prefix) + object.Key, nil
}

func (s s3Source) read(ctx context.Context, object Object) ([]byte, error) {
	key, err := s.key(ctx, object)
	if err != nil {
		return nil, err
	}
	return s.bucket.get(ctx, key, object.Version, 0, wholeObject)
}

func (s s3Source) open(ctx context.Context, object Object) (Content, error) {
	key, err := s.key(ctx, object)
	if err != nil {
		return nil, err
	}
	now, err := s.bucket.head(ctx, key)
	if err != nil {
		return nil, err
	}
	if now.Version != object.Version || now.Size != object.Size {
		return nil, changed(s.bucket.url(key))
	}
	ctx, cancel := context.WithCancel(ctx)
	return newContent(blocks{
		size: object.Size, blockSize: s3Block, ahead: s3Ahead,
		fetch: func(offset int64, length int) ([]byte, error) {
			block, err := s.bucket.get(ctx, key, object.Version, offset, length)
			return block, goneIsChanged(object, err)
		},
		close: func() error { cancel(); return nil },
	}), nil
}
