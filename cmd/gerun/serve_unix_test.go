//go:build unix

package main

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"

	"github.com/gerun/gerun/op"
)

func TestServeSpeaksTLSAndEndsAtSIGTERM(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	lender := httptest.NewTLSServer(nil) // of a certificate for 127.0.0.1, and a client that trusts it
	defer lender.Close()
	certificate := lender.TLS.Certificates[0]
	r.write("tls.crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]})))
	r.write("tls.key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: op.Must(x509.MarshalPKCS8PrivateKey(certificate.PrivateKey))})))
	server := r.start("serve small.pbtxt --output y --listen 127.0.0.1:0 --tls-cert tls.crt --tls-key tls.key")
	url := "https://" + server.await(&server.said, `"listening","address":"([^"]+)"`)[1] + "/v2/models/small/infer"

	const request = `{"inputs": [{"name": "x", "datatype": "FP32", "shape": [1, 2], "data": [1, 2]}]}`
	response := op.Must(lender.Client().Post(url, "application/json", strings.NewReader(request)))
	defer response.Body.Close()
	if body := op.Must(io.ReadAll(response.Body)); !strings.Contains(string(body), "[-1,-2]") || response.TLS.Version < tls.VersionTLS12 {
		t.Errorf("got %s", body)
	}
	if plain, err := http.Get(strings.Replace(url, "https", "http", 1)); err == nil {
		defer plain.Body.Close()
		if plain.StatusCode != http.StatusBadRequest {
			t.Errorf("plain HTTP got %s", plain.Status)
		}
	}
	server.signal(syscall.SIGTERM)
	server.finish(0, "draining")
}
