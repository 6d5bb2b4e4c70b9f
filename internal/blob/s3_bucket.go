package blob

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"path"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/forewarn/forewarn/internal/fault"
)

const s3Scheme = "s3://"

// bucket makes S3's requests, by full key.
type bucket struct {
	client *s3Client
	name   string
}

// openBucket splits a location into its bucket and the rest.
func openBucket(ctx context.Context, location string, options Options) (*bucket, string, error) {
	name, rest, _ := strings.Cut(strings.TrimPrefix(location, s3Scheme), "/")
	if name == "" || strings.ContainsAny(name, `:?#%\ `) || hasDotPart(name+"/"+rest) {
		return nil, "", fault.Inputf("%q is not an S3 location. Write s3://bucket/prefix, without . or .. parts; a server's address goes in AWS_ENDPOINT_URL", location)
	}
	client, err := clientFor(ctx, options)
	return &bucket{client, name}, rest, err
}

func (b *bucket) url(key string) string { return s3Scheme + b.name + "/" + key }

// asFolder ends a prefix with a slash, so that data does not match data2.
func asFolder(prefix string) string {
	if prefix == "" {
		return ""
	}
	return strings.TrimSuffix(prefix, "/") + "/"
}

func versionOfETag(etag *string) string {
	return strings.Trim(strings.TrimPrefix(aws.ToString(etag), "W/"), `"`)
}

// list returns the objects whose keys begin with folder+prefix, with keys relative to folder.
func (b *bucket) list(ctx context.Context, folder, prefix string) ([]Object, error) {
	var objects []Object
	pages := s3.NewListObjectsV2Paginator(b.client.api, &s3.ListObjectsV2Input{Bucket: &b.name, Prefix: aws.String(folder + prefix)})
	for pages.HasMorePages() {
		var listed []types.Object
		err := b.try(ctx, folder+prefix, func(ctx context.Context, a *attempt) error {
			page, err := pages.NextPage(ctx, a.region)
			if err == nil {
				listed = page.Contents
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		for _, entry := range listed {
			if key := aws.ToString(entry.Key); !strings.HasSuffix(key, "/") { // consoles mark folders so
				objects = append(objects, Object{strings.TrimPrefix(key, folder), aws.ToInt64(entry.Size), aws.ToTime(entry.LastModified), versionOfETag(entry.ETag)})
			}
		}
	}
	return objects, nil
}

func (b *bucket) head(ctx context.Context, key string) (object Object, err error) {
	err = b.try(ctx, key, func(ctx context.Context, a *attempt) error {
		head, err := b.client.api.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &b.name, Key: &key}, a.region)
		if err == nil {
			object = Object{key, aws.ToInt64(head.ContentLength), aws.ToTime(head.LastModified), versionOfETag(head.ETag)}
		}
		return err
	})
	return object, err
}

// wholeObject is the length that makes get read to the end.
const wholeObject = -1

// get reads length bytes from offset, of the given version unless that is empty.
// After a cut it asks only for the rest.
func (b *bucket) get(ctx context.Context, key, version string, offset int64, length int) (data []byte, err error) {
	err = b.try(ctx, key, func(ctx context.Context, a *attempt) error {
		request := &s3.GetObjectInput{Bucket: &b.name, Key: &key}
		if version == "" {
			data = data[:0] // nothing would tie the rest to the start
		} else {
			request.IfMatch = aws.String(`"` + version + `"`)
		}
		if from := offset + int64(len(data)); length != wholeObject {
			request.Range = aws.String(fmt.Sprintf("bytes=%d-%d", from, offset+int64(length)-1))
		} else if from > 0 {
			request.Range = aws.String(fmt.Sprintf("bytes=%d-", from))
		}
		response, err := b.client.api.GetObject(ctx, request, a.region)
		if err != nil {
			return err
		}
		defer closeRead(response.Body)
		if version != "" && version != versionOfETag(response.ETag) { // not every server heeds If-Match
			return changed(b.url(key))
		}
		if request.Range != nil && response.ContentRange == nil {
			return fault.Place{File: b.url(key)}.Errorf("the server ignores requests for part of an object. Use one that heeds them, or copy the data to a folder")
		}
		version = versionOfETag(response.ETag)
		buffer := bytes.NewBuffer(slices.Grow(data, int(aws.ToInt64(response.ContentLength))+bytes.MinRead))
		_, err = buffer.ReadFrom(a.watch(response.Body))
		data = buffer.Bytes()
		if err == nil && length != wholeObject && len(data) != length {
			return io.ErrUnexpectedEOF
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return data, nil
}

func (b *bucket) put(ctx context.Context, key string, data []byte) error {
	return b.try(ctx, key, func(ctx context.Context, a *attempt) error {
		content := bytes.NewReader(data)
		body := struct {
			io.Reader
			io.Seeker
		}{a.watch(content), content}
		_, err := b.client.api.PutObject(ctx, &s3.PutObjectInput{
			Bucket: &b.name, Key: &key, Body: body, ContentLength: aws.Int64(int64(len(data))), ContentType: contentType(key),
		}, a.region)
		return err
	})
}

// contentType lets a browser show a report straight from its bucket.
func contentType(key string) *string {
	if kind := mime.TypeByExtension(path.Ext(key)); kind != "" {
		return &kind
	}
	return nil
}

func (b *bucket) delete(ctx context.Context, key string) error {
	err := b.try(ctx, key, func(ctx context.Context, a *attempt) error {
		_, err := b.client.api.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &b.name, Key: &key}, a.region)
		return err
	})
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}
