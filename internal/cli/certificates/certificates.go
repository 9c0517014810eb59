// Package certificates reads and makes the folder of certificates that a driver and its workers use.
package certificates

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gerun/gerun/internal/base/textfile"
)

// The files have the names that a TLS secret gives them in Kubernetes.
const (
	authorityFile   = "ca.crt"
	certificateFile = "tls.crt"
	keyFile         = "tls.key"
)

// Read returns a process's certificate, and the authority that it trusts.
func Read(dir string) (tls.Certificate, *x509.CertPool, error) {
	files := map[string][]byte{}
	for _, name := range []string{authorityFile, certificateFile, keyFile} {
		content, err := os.ReadFile(filepath.Join(dir, name))
		if err == nil {
			files[name], err = textfile.Decode(content)
		}
		if err != nil {
			return tls.Certificate{}, nil, err
		}
	}
	authority := x509.NewCertPool()
	if !authority.AppendCertsFromPEM(files[authorityFile]) {
		return tls.Certificate{}, nil, fmt.Errorf("%s has no certificate in PEM form", filepath.Join(dir, authorityFile))
	}
	certificate, err := tls.X509KeyPair(files[certificateFile], files[keyFile])
	if err != nil {
		return certificate, nil, fmt.Errorf("%s and %s in %s: %w", certificateFile, keyFile, dir, err)
	}
	return certificate, authority, nil
}

// Make writes a new authority, and one certificate from it for all processes. The authority's key is not kept.
func Make(dir string, lifetime time.Duration) error {
	files, err := generate(lifetime)
	if err != nil {
		return err
	}
	for name := range files {
		if _, err := os.Lstat(filepath.Join(dir, name)); !errors.Is(err, fs.ErrNotExist) {
			return errors.Join(fmt.Errorf("%s may hold certificates already, which would be lost", dir), err)
		}
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for name, block := range files {
		if err := os.WriteFile(filepath.Join(dir, name), pem.EncodeToMemory(block), 0o600); err != nil {
			return err
		}
	}
	return nil
}

func generate(lifetime time.Duration) (map[string]*pem.Block, error) {
	authorityKey, errA := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	key, errB := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err := errors.Join(errA, errB); err != nil {
		return nil, err
	}
	from, until := time.Now().Add(-time.Hour), time.Now().Add(lifetime) // other machines' clocks may be behind
	authority := &x509.Certificate{
		Subject: pkix.Name{CommonName: "gerun test authority " + rand.Text()}, NotBefore: from, NotAfter: until,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	member := &x509.Certificate{
		Subject: pkix.Name{CommonName: "gerun"}, NotBefore: from, NotAfter: until,
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	signedAuthority, errA := x509.CreateCertificate(rand.Reader, authority, authority, authorityKey.Public(), authorityKey)
	signedMember, errB := x509.CreateCertificate(rand.Reader, member, authority, key.Public(), authorityKey)
	encodedKey, err := x509.MarshalPKCS8PrivateKey(key)
	return map[string]*pem.Block{
		authorityFile:   {Type: "CERTIFICATE", Bytes: signedAuthority},
		certificateFile: {Type: "CERTIFICATE", Bytes: signedMember},
		keyFile:         {Type: "PRIVATE KEY", Bytes: encodedKey},
	}, errors.Join(errA, errB, err)
}
