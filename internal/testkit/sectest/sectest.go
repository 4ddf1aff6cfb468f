// Package sectest has what tests of secured connections need, all of it on
// loopback: key stores, a token server, a KDC and tunnels.
//
// The stores were made by testdata/generate.sh with openssl and keytool, and guard nothing.
// "client" is CN=ops, issued through an intermediate by ca.pem, which also issued
// "broker" for localhost, 127.0.0.1 and kafka-1.invalid. "stranger" is from other-ca.pem.
package sectest

import (
	"crypto/tls"
	"crypto/x509"
	"embed"
	"io/fs"
	"os"
)

// The passwords of the stores, and of those keys that have their own.
const (
	StorePassword = "store-secret"
	KeyPassword   = "key-secret"
)

//go:embed testdata/stores
var stores embed.FS

// Store is the content of one file in testdata/stores.
func Store(name string) []byte { return must(stores.ReadFile("testdata/stores/" + name)) }

// CopyStores writes every store into dir.
func CopyStores(dir string) error { return os.CopyFS(dir, must(fs.Sub(stores, "testdata/stores"))) }

// Identity is the key and certificate in a PEM store.
func Identity(name string) tls.Certificate { return must(tls.X509KeyPair(Store(name), Store(name))) }

// Roots trusts the certificates in a PEM store.
func Roots(name string) *x509.CertPool {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(Store(name))
	return roots
}

// must is for what fails only if a test misspells a name.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
