package worker

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"github.com/forewarn/forewarn/internal/fault"
)

func (c *Connection) dialCluster(ctx context.Context, options Options) error {
	if _, _, err := net.SplitHostPort(options.Address); err != nil {
		return fault.Inputf("--temporal takes host:port, such as localhost:7233, not %q", options.Address)
	}
	settings := options.clientOptions(options.Address)
	var err error
	if settings.ConnectionOptions.TLS, err = options.clusterTLS(); err != nil {
		return err
	}
	if options.APIKey != "" {
		settings.Credentials = client.NewAPIKeyStaticCredentials(options.APIKey)
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	if c.Client, err = client.DialContext(ctx, settings); err != nil {
		return fmt.Errorf("cannot reach Temporal at %s. Check the address, that it runs, and the TLS settings and API key (%w)", options.Address, err)
	}
	c.onClose(c.Client.Close)
	_, err = c.Client.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: options.Namespace})
	if _, missing := errors.AsType[*serviceerror.NamespaceNotFound](err); missing {
		return fault.Inputf("Temporal at %s has no namespace %q. Create it, or name another with --namespace", options.Address, options.Namespace)
	} else if err != nil {
		return fmt.Errorf("cannot use the namespace %q at %s: %w", options.Namespace, options.Address, err)
	}
	return nil
}

func (o Options) usesTLS() bool {
	return o.TLS || cmp.Or(o.CA, o.Cert, o.Key, o.ServerName, o.APIKey) != ""
}

func (o Options) clusterTLS() (*tls.Config, error) {
	if !o.usesTLS() {
		return nil, nil
	}
	config := &tls.Config{ServerName: o.ServerName, MinVersion: tls.VersionTLS12}
	if o.CA != "" {
		authority, err := os.ReadFile(o.CA)
		if err != nil {
			return nil, fault.Inputf("cannot read Temporal's certificate authority: %v", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authority) {
			return nil, fault.Place{File: o.CA}.Errorf("this holds no certificate. Give a PEM file")
		}
	}
	if o.Cert != "" || o.Key != "" {
		// It is read for each new connection, so that a worker outlives a renewal.
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			pair, err := tls.LoadX509KeyPair(o.Cert, cmp.Or(o.Key, o.Cert))
			return &pair, err
		}
		if _, err := config.GetClientCertificate(nil); err != nil {
			return nil, fault.Inputf("cannot load the client certificate and its key: %v", err)
		}
	}
	return config, nil
}
