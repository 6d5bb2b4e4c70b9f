// Package blobtest runs S3 servers and a faulty proxy on loopback, for tests and benchmarks.
package blobtest

import (
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

const region = "us-east-1"

// Server is an S3 endpoint and the keys to it.
type Server struct {
	URL                  string
	AccessKey, SecretKey string
}

// Fake starts an S3 server in memory, until the test ends. It checks no signature.
func Fake(t testing.TB) Server {
	return Serve(t, gofakes3.New(s3mem.New()).Server())
}

// Serve runs any handler as an S3 server, until the test ends.
func Serve(t testing.TB, handler http.Handler) Server {
	server := httptest.NewServer(handler)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return Server{URL: server.URL, AccessKey: "test", SecretKey: "test"}
}

var realServer = Server{os.Getenv("FOREWARN_TEST_S3"), os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY")}

// Real is the server at FOREWARN_TEST_S3. Without one it skips the test.
func Real(t testing.TB) Server {
	if realServer.URL == "" {
		t.Skip("set FOREWARN_TEST_S3 to an S3 server's URL; see .ci/services")
	}
	return realServer
}

// Env points a process at this server and keeps it from every other source of AWS settings.
func (s Server) Env() []string {
	return []string{
		"AWS_ENDPOINT_URL=" + s.URL, "AWS_ENDPOINT_URL_S3=" + s.URL, "AWS_REGION=" + region,
		"AWS_ACCESS_KEY_ID=" + s.AccessKey, "AWS_SECRET_ACCESS_KEY=" + s.SecretKey, "AWS_SESSION_TOKEN=",
		"AWS_EC2_METADATA_DISABLED=true", "AWS_PROFILE=", "AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
		"AWS_WEB_IDENTITY_TOKEN_FILE=", "AWS_CONTAINER_CREDENTIALS_FULL_URI=", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI=",
	}
}

// Use gives this process Env, until the test ends.
func (s Server) Use(t testing.TB) Server {
	for _, setting := range s.Env() {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
	return s
}

// Client speaks to the server without the code under test.
func (s Server) Client() *s3.Client {
	return s3.New(s3.Options{
		BaseEndpoint: aws.String(s.URL), UsePathStyle: true, Region: region,
		Credentials: credentials.NewStaticCredentialsProvider(s.AccessKey, s.SecretKey, ""),
	})
}

// Bucket makes a new bucket and returns its location, s3://NAME.
func (s Server) Bucket(t testing.TB) string {
	t.Helper()
	name := "test-" + strings.ToLower(rand.Text())
	if _, err := s.Client().CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: &name}); err != nil {
		t.Fatal(err)
	}
	return "s3://" + name
}
