// Package keystore reads certificates and private keys from JKS, PKCS12 and PEM
// stores. It tells the kind by the content, since names and declared types are
// often wrong: keytool writes PKCS12 into files called .jks.
package keystore

import (
	"bytes"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"slices"
)

// The password that was given is wrong, or one is needed.
var (
	ErrStorePassword = errors.New("wrong store password")
	ErrKeyPassword   = errors.New("wrong key password")
)

// Store is what a store holds.
type Store struct {
	Certificates []*x509.Certificate
	// keys are not yet decrypted, since a store that is only trusted needs none.
	keys []storedKey
}

// storedKey returns a private key as PKCS8, PKCS1 or SEC1, or [ErrKeyPassword].
type storedKey func(password string) ([]byte, error)

func plainKey(der []byte) storedKey { return func(string) ([]byte, error) { return der, nil } }

// Read opens a store. PEM has no store password, and ignores it.
func Read(data []byte, password string) (*Store, error) {
	switch {
	case bytes.HasPrefix(data, []byte{0xfe, 0xed, 0xfe, 0xed}):
		return readJKS(data, password)
	case bytes.Contains(data, []byte("-----BEGIN ")):
		return readPEM(data)
	case bytes.HasPrefix(data, []byte{0x30}):
		if certificates, err := x509.ParseCertificates(data); err == nil {
			return &Store{Certificates: certificates}, nil
		}
		return readPKCS12(data, password)
	}
	return nil, errors.New("it is not a JKS, PKCS12 or PEM store")
}

// Add adds another store's contents, for a key that is kept apart from its certificate.
func (s *Store) Add(other *Store) {
	s.Certificates = append(s.Certificates, other.Certificates...)
	s.keys = append(s.keys, other.keys...)
}

// Roots is the store's certificates as authorities to trust.
func (s *Store) Roots() (*x509.CertPool, error) {
	if len(s.Certificates) == 0 {
		return nil, errors.New("it holds no certificate")
	}
	roots := x509.NewCertPool()
	for _, certificate := range s.Certificates {
		roots.AddCert(certificate)
	}
	return roots, nil
}

// Identities pairs each private key with its certificate and that one's issuers.
func (s *Store) Identities(keyPassword string) ([]tls.Certificate, error) {
	if len(s.keys) == 0 {
		return nil, errors.New("there is no private key")
	}
	var identities []tls.Certificate
	for _, decryptKey := range s.keys {
		der, err := decryptKey(keyPassword)
		if err != nil {
			return nil, err
		}
		key, err := parseKey(der)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(s.Certificates, func(c *x509.Certificate) bool { return belongsTo(key, c) }); i >= 0 {
			identities = append(identities, tls.Certificate{PrivateKey: key, Leaf: s.Certificates[i], Certificate: s.chain(s.Certificates[i])})
		}
	}
	if len(identities) == 0 {
		return nil, errors.New("no certificate belongs to the private key")
	}
	return identities, nil
}

func belongsTo(key crypto.Signer, certificate *x509.Certificate) bool {
	public, ok := key.Public().(interface{ Equal(crypto.PublicKey) bool })
	return ok && public.Equal(certificate.PublicKey)
}

func (s *Store) chain(certificate *x509.Certificate) [][]byte {
	chain := [][]byte{certificate.Raw}
	for len(chain) < len(s.Certificates) && !bytes.Equal(certificate.RawIssuer, certificate.RawSubject) {
		i := slices.IndexFunc(s.Certificates, func(issuer *x509.Certificate) bool { return certificate.CheckSignatureFrom(issuer) == nil })
		if i < 0 {
			break
		}
		certificate = s.Certificates[i]
		chain = append(chain, certificate.Raw)
	}
	return chain
}

func parseKey(der []byte) (crypto.Signer, error) {
	if key, err := x509.ParsePKCS8PrivateKey(der); err == nil {
		if signer, ok := key.(crypto.Signer); ok {
			return signer, nil
		}
	}
	if key, err := x509.ParsePKCS1PrivateKey(der); err == nil {
		return key, nil
	}
	if key, err := x509.ParseECPrivateKey(der); err == nil {
		return key, nil
	}
	return nil, errors.New("the private key is not an RSA, ECDSA or Ed25519 key")
}

func (s *Store) addCertificate(der []byte) error {
	certificate, err := x509.ParseCertificate(der)
	if err == nil {
		s.Certificates = append(s.Certificates, certificate)
	}
	return err
}

// usable lets a bundle of authorities hold one that Go rejects, as long as some other is read.
func (s *Store) usable(rejected error) (*Store, error) {
	if rejected != nil && len(s.Certificates) == 0 {
		return nil, rejected
	}
	return s, nil
}
