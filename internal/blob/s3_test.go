package blob_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/forewarn/forewarn/internal/blob"
	"github.com/forewarn/forewarn/internal/blob/blobtest"
)

func TestMissingBucket(t *testing.T) {
	for name, server := range map[string]func(testing.TB) blobtest.Server{"fake": blobtest.Fake, "real": blobtest.Real} {
		t.Run(name, func(t *testing.T) {
			server(t).Use(t)
			_, err := blob.Inputs{}.List(t.Context(), "s3://absent/data")
			checkInputFault(t, err, `no bucket "absent"`)
			_, err = fill(t, "s3://absent").Get(t.Context(), "key")
			checkInputFault(t, err, `no bucket "absent"`)
		})
	}
}

func TestRealServerChecksWhoAsks(t *testing.T) {
	server := blobtest.Real(t).Use(t)
	bucket := server.Bucket(t)
	fill(t, bucket, "data/a")
	anonymous := blob.Inputs{Options: blob.Options{Anonymous: true}}
	_, err := anonymous.List(t.Context(), bucket+"/data")
	checkInputFault(t, err, "denied")

	name := strings.TrimPrefix(bucket, "s3://")
	policy := fmt.Sprintf(`{"Statement": [{"Effect": "Allow", "Principal": "*", "Action": ["s3:GetObject", "s3:ListBucket"], "Resource": ["arn:aws:s3:::%s", "arn:aws:s3:::%[1]s/*"]}]}`, name)
	_, err = server.Client().PutBucketPolicy(t.Context(), &s3.PutBucketPolicyInput{Bucket: &name, Policy: aws.String(policy)})
	check(t, err)
	contents, err := anonymous.ReadAll(t.Context(), bucket+"/data", list(t, anonymous, bucket+"/data"))
	if check(t, err); string(contents[0]) != "data/a" {
		t.Errorf("read %q", contents)
	}

	server.AccessKey = "mistyped"
	server.Use(t)
	checkInputFault(t, fill(t, bucket).Put(t.Context(), "key", nil), "denied")
}

func TestWithoutCredentials(t *testing.T) {
	server := blobtest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		_, _ = io.WriteString(w, request.Header.Get("Authorization"))
	}))
	server.AccessKey, server.SecretKey = "", ""
	server.Use(t)
	_, err := blob.Inputs{}.List(t.Context(), "s3://bucket")
	checkInputFault(t, err, "anonymous: true")

	store, err := blob.Open(t.Context(), "s3://bucket", blob.Options{Anonymous: true})
	check(t, err)
	if signature, err := store.Get(t.Context(), "key"); err != nil || len(signature) > 0 {
		t.Errorf("an anonymous request was signed %q: %v", signature, err)
	}
}

func TestOnlyPassingFaultsAreRetried(t *testing.T) {
	for _, c := range []struct {
		status  int
		code    string
		retried bool
	}{
		{500, "InternalError", true}, {503, "SlowDown", true}, {429, "TooManyRequests", true}, {400, "RequestTimeout", true},
		{403, "AccessDenied", false}, {400, "ExpiredToken", false}, {507, "InsufficientStorage", false}, {501, "NotImplemented", false},
	} {
		var requests atomic.Int32
		blobtest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if requests.Add(1) <= 2 {
				blobtest.Refuse(w, c.status, c.code)
			}
		})).Use(t)
		err := fill(t, "s3://bucket").Put(t.Context(), "key", []byte("data"))
		if c.retried && (err != nil || requests.Load() != 3) || !c.retried && (!blob.IsPermanent(err) || requests.Load() != 1) {
			t.Errorf("%s: %v after %d requests", c.code, err, requests.Load())
		}
	}
}

func TestCutAndStalledBodiesAreResumed(t *testing.T) {
	server := blobtest.Fake(t).Use(t)
	bucket, data := server.Bucket(t), noise(1, 1<<20)
	check(t, fill(t, bucket).Put(t.Context(), "key", data))
	for _, faults := range []blobtest.Faults{{Seed: 3, Cuts: 0.6}, {Seed: 3, Stalls: 0.3}} {
		proxy := blobtest.NewProxy(t, server, faults)
		proxy.Use(t)
		for counts := proxy.Counts(); counts.Cuts < 3 && counts.Stalls == 0; counts = proxy.Counts() {
			if got, err := fill(t, bucket).Get(t.Context(), "key"); err != nil || !bytes.Equal(got, data) {
				t.Fatalf("%+v: read %d bytes, %v", faults, len(got), err)
			}
		}
	}
}

func TestBucketInAnotherRegionIsFollowed(t *testing.T) {
	blobtest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if !strings.Contains(request.Header.Get("Authorization"), "/eu-north-1/") {
			w.Header().Set("X-Amz-Bucket-Region", "eu-north-1")
			blobtest.Refuse(w, http.StatusBadRequest, "AuthorizationHeaderMalformed")
		}
	})).Use(t)
	fill(t, "s3://bucket", "key")
}

func TestReadsAreConcurrentButBounded(t *testing.T) {
	var now, most int
	var mutex sync.Mutex
	full, open := context.WithCancel(t.Context())
	count := func(change int) {
		mutex.Lock()
		defer mutex.Unlock()
		now += change
		if most = max(most, now); most == 64 {
			open()
		}
	}
	blobtest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		count(1)
		defer count(-1)
		<-full.Done()
		w.Header().Set("ETag", `"v"`)
	})).Use(t)
	objects := make([]blob.Object, 300)
	for i := range objects {
		objects[i] = blob.Object{Key: fmt.Sprint(i), Version: "v"}
	}
	_, err := blob.Inputs{}.ReadAll(t.Context(), "s3://bucket", objects)
	if check(t, err); most != 64 {
		t.Errorf("%d requests at once", most)
	}
}

func BenchmarkDistantS3(b *testing.B) {
	var in blob.Inputs
	server := blobtest.Fake(b).Use(b)
	bucket := server.Bucket(b)
	store := fill(b, bucket)
	for i := range 2000 {
		check(b, store.Put(b.Context(), fmt.Sprint("small/", i), noise(1, 6500)))
	}
	check(b, store.Put(b.Context(), "large", noise(1, 64<<20)))
	blobtest.NewProxy(b, server, blobtest.Faults{Delay: 20 * time.Millisecond}).Use(b)
	b.Run("2000 small objects", func(b *testing.B) {
		for b.Loop() {
			_, err := in.ReadAll(b.Context(), bucket+"/small", list(b, in, bucket+"/small"))
			check(b, err)
		}
	})
	b.Run("one of 64 MB", func(b *testing.B) {
		for b.Loop() {
			content, err := in.Open(b.Context(), bucket+"/large", list(b, in, bucket+"/large")[0])
			check(b, err)
			_, err = io.Copy(io.Discard, content)
			check(b, err)
			check(b, content.Close())
		}
	})
}
