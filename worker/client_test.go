package worker

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
)

// frontend stands in for Temporal, and keeps the headers of a call.
type frontend struct {
	workflowservice.UnimplementedWorkflowServiceServer
	headers chan metadata.MD
}

func (f frontend) TerminateWorkflowExecution(ctx context.Context, _ *workflowservice.TerminateWorkflowExecutionRequest) (*workflowservice.TerminateWorkflowExecutionResponse, error) {
	headers, _ := metadata.FromIncomingContext(ctx)
	f.headers <- headers
	return &workflowservice.TerminateWorkflowExecutionResponse{}, nil
}

func TestTheStandardSettingsGiveMutualTLSAndAnAPIKey(t *testing.T) {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	file, trusted := filepath.Join(t.TempDir(), "both.pem"), x509.NewCertPool()
	require.NoError(t, os.WriteFile(file, both, 0o600))
	require.True(t, trusted.AppendCertsFromPEM(both))

	server := grpc.NewServer(grpc.Creds(credentials.NewTLS(&tls.Config{ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: trusted,
		Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}}})))
	f := frontend{headers: make(chan metadata.MD, 1)}
	workflowservice.RegisterWorkflowServiceServer(server, f)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	go server.Serve(listener) //nolint:errcheck // it ends with Stop
	defer server.Stop()

	for name, value := range map[string]string{"CONFIG_FILE": file + ".none", "PROFILE": "", "ADDRESS": listener.Addr().String(),
		"NAMESPACE": "sales", "API_KEY": "marked-key", "TLS_SERVER_CA_CERT_PATH": file} {
		t.Setenv("TEMPORAL_"+name, value)
	}
	_, err = DialCluster(t.Context(), slog.New(slog.DiscardHandler))
	require.ErrorContains(t, err, "the TLS settings")
	require.NotContains(t, err.Error(), "marked-key")

	t.Setenv("TEMPORAL_TLS_CLIENT_CERT_PATH", file)
	t.Setenv("TEMPORAL_TLS_CLIENT_KEY_PATH", file)
	temporal, err := DialCluster(t.Context(), slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	defer temporal.Close()
	require.NoError(t, temporal.TerminateWorkflow(t.Context(), "any", "", ""))
	headers := <-f.headers
	require.Equal(t, []string{"Bearer marked-key"}, headers.Get("authorization"))
	require.Equal(t, []string{"sales"}, headers.Get("temporal-namespace"))
}
