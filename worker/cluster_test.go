package worker

import (
	"context"
	"crypto/tls"
	"net"
	"os"
	"path/filepath"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

// The embedded server stands in for a cluster that asks for client certificates.
func TestClusterOverMutualTLS(t *testing.T) {
	state := t.TempDir()
	work(t, connect(t, Options{State: state}), 0)
	address, keys := recordedHost(t, state).Address, filepath.Join(state, serverFolder, certificateFile)
	conn := connect(t, Options{Address: address, CA: keys, Cert: keys, Key: keys})
	if checkSum(t, conn); conn.Hosted {
		t.Error("a cluster counts as hosted")
	}

	for _, c := range []struct {
		options Options
		input   bool
		text    string
	}{
		{Options{Address: address, CA: keys, Cert: keys, Namespace: "absent"}, true, `no namespace "absent"`},
		{Options{Address: address, CA: keys}, false, "cannot reach Temporal at " + address},
		{Options{Address: unusedAddress(t)}, false, "cannot reach Temporal"},
		{Options{Address: "http://" + address}, true, "host:port"},
		{Options{Address: address, CA: filepath.Join(state, ".gitignore")}, true, "no certificate"},
		{Options{Address: address, Key: keys}, true, "client certificate"},
		{Options{Address: address, UIAddress: address}, true, "--ui"},
		{Options{State: state, TLS: true}, true, "--temporal"},
	} {
		_, err := Connect(t.Context(), c.options)
		checkError(t, err, c.input, c.text)
	}
}

func TestAPIKeyIsSentOverTLS(t *testing.T) {
	data, err := newCertificate()
	check(t, err)
	pair, err := tls.X509KeyPair(data, data)
	check(t, err)
	authority := filepath.Join(t.TempDir(), "ca.pem")
	check(t, os.WriteFile(authority, data, 0o600))
	listener, err := net.Listen("tcp", loopbackAddress(0))
	check(t, err)
	server := grpc.NewServer(grpc.Creds(credentials.NewServerTLSFromCert(&pair)), grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		return status.Errorf(codes.PermissionDenied, "saw %v", metadata.ValueFromIncomingContext(stream.Context(), "authorization"))
	}))
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()
	_, err = Connect(context.Background(), Options{Address: listener.Addr().String(), CA: authority, APIKey: "made-up"})
	checkError(t, err, false, "saw [Bearer made-up]")
}

func TestRealCluster(t *testing.T) {
	address := os.Getenv("FOREWARN_TEST_TEMPORAL")
	if address == "" {
		t.Skip("set FOREWARN_TEST_TEMPORAL to a server's host:port; see .ci/services")
	}
	conn := connect(t, Options{Address: address})
	work(t, conn, 0)
	checkSum(t, conn)
}
