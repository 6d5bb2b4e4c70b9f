package blob

import (
	"context"
	"errors"
)

type s3Store struct {
	bucket *bucket
	folder string
}

func openS3(ctx context.Context, location string, options Options) (Store, error) {
	bucket, prefix, err := openBucket(ctx, location, options)
	if err != nil {
		return nil, err
	}
	return s3Store{bucket, asFolder(prefix)}, nil
}

func (s s3Store) List(ctx context.Context, prefix string) ([]Object, error) {
	objects, err := s.bucket.list(ctx, s.folder, prefix)
	sortByKey(objects)
	return objects, err
}

func (s s3Store) Stat(ctx context.Context, key string) (Object, error) {
	if err := checkKey(key); err != nil {
		return Object{}, err
	}
	object, err := s.bucket.head(ctx, s.folder+key)
	object.Key = key
	return object, err
}

func (s s3Store) Get(ctx context.Context, key string) ([]byte, error) {
	if err := checkKey(key); err != nil {
		return nil, err
	}
	for count := 1; ; count++ {
		data, err := s.bucket.get(ctx, s.folder+key, "", 0, wholeObject)
		if !errors.Is(err, ErrChanged) || count == maxAttempts { // replaced between a cut and the rest
			return data, err
		}
	}
}

func (s s3Store) Put(ctx context.Context, key string, data []byte) error {
	if err := checkKey(key); err != nil {
		return err
	}
	return s.bucket.put(ctx, s.folder+key, data)
}

func (s s3Store) Delete(ctx context.Context, key string) error {
	if err := checkKey(key); err != nil {
		return err
	}
	return s.bucket.delete(ctx, s.folder+key)
}
