package e2e

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3" //nolint:depguard // the tests fill buckets without the code under test

	"github.com/forewarn/forewarn/internal/blob/blobtest"
)

// upload copies files and folders of the desk into a new bucket, and returns its location.
func (d *desk) upload(server blobtest.Server, names ...string) string {
	d.Helper()
	location, client := server.Bucket(d), server.Client()
	for _, key := range d.list(".") {
		for _, name := range names {
			if key == name || strings.HasPrefix(key, name+"/") {
				must(d, put(d.Context(), client, location, key, d.read(key)))
			}
		}
	}
	return location
}

func put(ctx context.Context, client *s3.Client, bucket, key, text string) error {
	_, err := client.PutObject(ctx, &s3.PutObjectInput{Bucket: new(strings.TrimPrefix(bucket, "s3://")), Key: &key, Body: strings.NewReader(text)})
	return err
}

func sitesIn(bucket string) settings {
	return settings{"sites": "[{name: north, data: " + bucket + "/north}, {name: south, data: " + bucket + "/south/}]"}
}

// intercept stands in front of a server. The handler passes a request on by calling forward.
func intercept(t testing.TB, target blobtest.Server, handle func(request *http.Request, forward func())) blobtest.Server {
	address, err := url.Parse(target.URL)
	must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(address)
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	target.URL = blobtest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		handle(request, func() { proxy.ServeHTTP(w, request) })
	})).URL
	return target
}

// A hold keeps a study from ending, however fast the machine is, by not serving one stay's file.
type hold struct {
	reached atomic.Bool
	release func()
}

// heldHospitals is twoHospitals, with south in a bucket that holds its last file back.
func heldHospitals(t testing.TB, changes ...settings) (*desk, *hold) {
	d, server, released := twoHospitals(t), blobtest.Fake(t), make(chan struct{})
	h, held := &hold{release: sync.OnceFunc(func() { close(released) })}, d.list("south")[siteStays-1]
	sites := settings{"sites": "[{name: north, data: north}, {name: south, data: " + d.upload(server, "south") + "/south}]", "shard_size": "100"}
	d.study(append(changes, sites)...)
	front := intercept(t, server, func(request *http.Request, forward func()) {
		if strings.HasSuffix(request.URL.Path, held) {
			h.reached.Store(true)
			select {
			case <-released:
			case <-request.Context().Done():
				return
			}
		}
		forward()
	})
	return d.with(front.Env()...), h
}

// awaitHold waits until the study is held, with some of its shards parsed.
func (p *process) awaitHold(h *hold) {
	p.desk.Helper()
	p.await("the study to be held", func() bool { return h.reached.Load() && len(p.desk.artifacts("summaries")) > 0 })
}

// artifacts lists the finished files of one kind in the default store.
func (d *desk) artifacts(kind string) (names []string) {
	d.Helper()
	for _, name := range d.list(defaultStore + "/" + kind) {
		if !strings.HasPrefix(name, ".") {
			names = append(names, defaultStore+"/"+kind+"/"+name)
		}
	}
	return names
}

// fetch reads from a server on loopback.
func (d *desk) fetch(address string) string {
	d.Helper()
	response, err := http.Get(address)
	must(d, err)
	body, err := io.ReadAll(response.Body)
	must(d, errors.Join(err, response.Body.Close()))
	equal(d, "the status of "+address, response.StatusCode, http.StatusOK)
	return string(body)
}
