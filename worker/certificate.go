package worker

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"
)

// readCertificate gives the settings for both ends of a connection. The one self-signed
// certificate is all that either trusts, so only those who can read the state folder get in.
func (e embedded) readCertificate(ctx context.Context) (*tls.Config, error) {
	data, err := e.files.Get(ctx, certificateFile)
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(data, data)
	if err != nil {
		return nil, err
	}
	trusted := x509.NewCertPool()
	trusted.AddCert(pair.Leaf)
	return &tls.Config{
		Certificates: []tls.Certificate{pair}, RootCAs: trusted, ServerName: loopback,
		ClientCAs: trusted, ClientAuth: tls.RequireAndVerifyClientCert, MinVersion: tls.VersionTLS13,
	}, nil
}

// ensureCertificate keeps the certificate from one start to the next, so that clients can return.
func (e embedded) ensureCertificate(ctx context.Context) (*tls.Config, error) {
	if keys, err := e.readCertificate(ctx); err == nil {
		return keys, nil
	}
	data, err := newCertificate()
	if err != nil {
		return nil, err
	}
	if err := e.files.Put(ctx, certificateFile, data); err != nil {
		return nil, err
	}
	return e.readCertificate(ctx)
}

// newCertificate returns a certificate and its key as PEM. It holds whatever the clock says.
func newCertificate() ([]byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "forewarn"},
		NotBefore: time.Unix(0, 0), NotAfter: time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC),
		IPAddresses: []net.IP{net.ParseIP(loopback)},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, err
	}
	return append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})...), nil
}
