package blob

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/forewarn/forewarn/internal/fault"
)

const (
	maxAttempts   = 10
	firstPause    = 20 * time.Millisecond
	longestPause  = 2 * time.Second
	firstPatience = 2 * time.Second // doubles with each stall, so that a slow server gets its turn
	lastPatience  = time.Minute
)

var errStalled = errors.New("the server stopped answering")

// attempt is one try at a request. It is cancelled when no byte has moved for its patience.
type attempt struct {
	region   func(*s3.Options)
	watchdog *time.Timer
	patience time.Duration
}

// watch counts each read from a body as a sign of life.
func (a *attempt) watch(body io.Reader) io.Reader { return watchedBody{body, a} }

type watchedBody struct {
	body    io.Reader
	attempt *attempt
}

func (w watchedBody) Read(p []byte) (int, error) {
	w.attempt.watchdog.Reset(w.attempt.patience)
	return w.body.Read(p)
}

// try repeats a request about key, its body included, until it succeeds or cannot.
func (b *bucket) try(ctx context.Context, key string, request func(context.Context, *attempt) error) error {
	pause, patience := firstPause, firstPatience
	for count := 1; ; count++ {
		err := b.tryOnce(ctx, patience, request)
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, errStalled):
			patience = min(2*patience, lastPatience)
		}
		if final := b.final(key, err); final != nil {
			return final
		}
		if count == maxAttempts {
			return fmt.Errorf("%s: S3 failed %d times in a row: %w", b.url(key), count, err)
		}
		select {
		case <-time.After(pause/2 + rand.N(pause/2)):
			pause = min(2*pause, longestPause)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (b *bucket) tryOnce(ctx context.Context, patience time.Duration, request func(context.Context, *attempt) error) error {
	if err := b.client.signIn(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	region := b.client.api.Options().Region
	if learned, ok := b.client.regions.Load(b.name); ok {
		region = learned.(string)
	}
	current := attempt{func(o *s3.Options) { o.Region = region }, time.AfterFunc(patience, func() { cancel(errStalled) }), patience}
	defer current.watchdog.Stop()
	err := request(ctx, &current)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	var response *smithyhttp.ResponseError
	if errors.As(err, &response) && response.Response != nil {
		if actual := response.Response.Header.Get("X-Amz-Bucket-Region"); actual != "" && actual != region {
			b.client.regions.Store(b.name, actual)
			return fmt.Errorf("the bucket is in %s, not %s", actual, region)
		}
	}
	return err
}

// final says what an error means if another attempt would end the same way, and is otherwise nil.
func (b *bucket) final(key string, err error) error {
	var (
		response    *smithyhttp.ResponseError
		answer      smithy.APIError
		certificate *tls.CertificateVerificationError
		place       = fault.Place{File: b.url(key)}
	)
	switch {
	case errors.Is(err, ErrChanged), fault.IsInput(err):
		return err
	case errors.As(err, &certificate):
		return place.Errorf("the server's certificate is not trusted (%v). Name its authority in AWS_CA_BUNDLE", certificate.Err)
	case !errors.As(err, &response) || !errors.As(err, &answer):
		return nil
	}
	switch answer.ErrorCode() {
	case "NoSuchKey", "NotFound":
		return notFound(b.url(key))
	case "InvalidAccessKeyId", "XAdminUserNotFound": // some servers send these with status 404
		return denied(place, answer)
	case "NoSuchBucket":
		return place.Errorf("there is no bucket %q. Check its name and AWS_ENDPOINT_URL, or create it", b.name)
	case "RequestTimeout", "IncompleteBody", "BadDigest", "XAmzContentSHA256Mismatch", "OperationAborted", "SlowDown":
		return nil
	case "QuotaExceeded":
		return b.full(answer)
	}
	switch status := response.HTTPStatusCode(); {
	case status == http.StatusPreconditionFailed, status == http.StatusRequestedRangeNotSatisfiable:
		return changed(b.url(key))
	case status == http.StatusInsufficientStorage:
		return b.full(answer)
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return denied(place, answer)
	case status >= 500 && status != http.StatusNotImplemented, status < 300, status == http.StatusRequestTimeout, status == http.StatusTooManyRequests:
		return nil
	}
	return place.Errorf("S3 refused the request (%s: %s). Check the location, the region and AWS_ENDPOINT_URL", answer.ErrorCode(), answer.ErrorMessage())
}

func denied(place fault.Place, answer smithy.APIError) error {
	return place.Errorf("S3 denied access (%s). Check the AWS credentials and the bucket's policy", answer.ErrorCode())
}

func (b *bucket) full(answer smithy.APIError) error {
	return fmt.Errorf("%s: %w (%s). Free some space and run the same command again", b.url(""), ErrDiskFull, answer.ErrorCode())
}
