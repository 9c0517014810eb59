package node

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
)

// ErrNeedsTLS is the error for an address other than loopback, without certificates.
var ErrNeedsTLS = errors.New("it is not a loopback address, so it needs mutual TLS")

// Trust is who a node is, and whom it talks to. The zero value talks in plain text, and only on loopback.
type Trust struct {
	Certificate tls.Certificate
	Authority   *x509.CertPool
}

// Allows says whether the node may listen at an address, or dial it.
func (t Trust) Allows(address netip.Addr) error {
	if t.Authority == nil && !address.IsLoopback() {
		return fmt.Errorf("%s: %w", address, ErrNeedsTLS)
	}
	return nil
}

func (t Trust) credentials() credentials.TransportCredentials {
	if t.Authority == nil {
		return insecure.NewCredentials()
	}
	return credentials.NewTLS(&tls.Config{
		MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{t.Certificate},
		ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: t.Authority,
		// Nodes are dialled by IP addresses that change, so the authority's signature admits one, whatever its name.
		InsecureSkipVerify: true, VerifyConnection: t.verify,
	})
}

func (t Trust) verify(connection tls.ConnectionState) error {
	if len(connection.PeerCertificates) == 0 {
		return errors.New("it has no certificate")
	}
	options := x509.VerifyOptions{Roots: t.Authority, Intermediates: x509.NewCertPool()}
	for _, intermediate := range connection.PeerCertificates[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	_, err := connection.PeerCertificates[0].Verify(options)
	return err
}

// explain says why a connection could not be made. gRPC keeps only the text of the cause.
func (t Trust) explain(address string, err error) error {
	cause := status.Convert(err).Message()
	cause = strings.Trim(strings.TrimPrefix(cause, "connection error: desc = "), `"`)
	cause = strings.TrimPrefix(strings.TrimPrefix(cause, "transport: "), "Error while dialing: ")
	if strings.HasPrefix(cause, "dial ") {
		return errors.New(cause)
	}
	if t.Authority == nil {
		return fmt.Errorf("%s (does %s need TLS?)", cause, address)
	}
	return fmt.Errorf("%s (does %s have a certificate from the same authority?)", cause, address)
}
