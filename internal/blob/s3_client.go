package blob

import (
	"context"
	"net/http"
	"os"
	"sync"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/forewarn/forewarn/internal/fault"
)

// s3Width is how many small objects one call reads at once.
const s3Width = 64

// s3Client is shared by all who use the same settings, and with it connections and credentials.
type s3Client struct {
	api         *s3.Client
	credentials aws.CredentialsProvider // nil if anonymous
	signedIn    atomic.Bool
	regions     sync.Map // by bucket, where S3 has named another region than the one asked
}

type s3Settings struct {
	Options
	endpoint, s3Endpoint, profile, accessKey string
}

var s3Clients sync.Map

func clientFor(ctx context.Context, options Options) (*s3Client, error) {
	settings := s3Settings{options, os.Getenv("AWS_ENDPOINT_URL"), os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_PROFILE"), os.Getenv("AWS_ACCESS_KEY_ID")}
	client, known := s3Clients.Load(settings)
	if !known {
		made, err := newS3Client(ctx, options)
		if err != nil {
			return nil, err
		}
		client, _ = s3Clients.LoadOrStore(settings, made)
	}
	return client.(*s3Client), nil
}

func newS3Client(ctx context.Context, options Options) (*s3Client, error) {
	pool := awshttp.NewBuildableClient().WithTransportOptions(func(transport *http.Transport) {
		transport.MaxIdleConns, transport.MaxIdleConnsPerHost = 4*s3Width, 4*s3Width
		transport.DisableCompression = true
	})
	settings, err := config.LoadDefaultConfig(ctx, config.WithRegion(options.Region), config.WithDefaultRegion("us-east-1"), config.WithHTTPClient(pool))
	if err != nil {
		return nil, fault.Inputf("the AWS settings cannot be read: %v", err)
	}
	client := &s3Client{credentials: settings.Credentials}
	if options.Anonymous {
		client.credentials, settings.Credentials = nil, aws.AnonymousCredentials{}
	}
	client.api = s3.NewFromConfig(settings, func(o *s3.Options) {
		o.Retryer = aws.NopRetryer{} // bucket.try also covers the body, which the SDK does not
		o.DisableLogOutputChecksumValidationSkipped = true
		o.ContinueHeaderThresholdBytes = -1
		if o.BaseEndpoint != nil { // other servers seldom have a host name per bucket, or AWS's checksums
			o.UsePathStyle = true
			o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
			o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		}
	})
	return client, nil
}

// signIn tells having no credentials, which is final, from failing to renew them.
func (c *s3Client) signIn(ctx context.Context) error {
	if c.credentials == nil {
		return nil
	}
	_, err := c.credentials.Retrieve(ctx)
	switch {
	case err == nil:
		c.signedIn.Store(true)
	case ctx.Err() == nil && !c.signedIn.Load():
		return fault.Inputf("no AWS credentials were found. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE; for a public bucket, give the site `anonymous: true` (%v)", err)
	}
	return err
}
