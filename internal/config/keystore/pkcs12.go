package keystore

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"fmt"

	"software.sslmate.com/src/go-pkcs12"
)

// readPKCS12 leaves to go-pkcs12 the checksum, Java's trust stores, and stores of one key.
// It reads neither a key with a password of its own, nor several keys, nor OpenSSL's stores of certificates alone.
func readPKCS12(data []byte, password string) (*Store, error) {
	if err := checkIterations(data); err != nil {
		return nil, err
	}
	certificates, err := pkcs12.DecodeTrustStore(data, password)
	if err == nil {
		return &Store{Certificates: certificates}, nil
	}
	if errors.Is(err, pkcs12.ErrIncorrectPassword) {
		return nil, ErrStorePassword
	}
	sections, err := readSections(data)
	if err != nil {
		return nil, damagedPKCS12(err)
	}
	for _, reordered := range withVisibleKeyFirst(sections, password) {
		if key, first, others, err := pkcs12.DecodeChain(reordered, password); err == nil {
			der, err := x509.MarshalPKCS8PrivateKey(key)
			return &Store{Certificates: append(others, first), keys: []storedKey{plainKey(der)}}, err
		}
	}
	store := new(Store)
	for _, section := range sections {
		if err := store.addSection(section, password); err != nil {
			return nil, damagedPKCS12(err)
		}
	}
	return store, nil
}

func damagedPKCS12(err error) error {
	return fmt.Errorf("it is a damaged or unusual PKCS12 store: %w", err)
}

// The structures of RFC 7292, as far as they are needed.
type (
	pfx struct {
		Version  int
		AuthSafe typedValue
	}
	// typedValue is a ContentInfo (a section), a SafeBag or a CertBag.
	typedValue struct {
		Type  asn1.ObjectIdentifier
		Value asn1.RawValue `asn1:"tag:0,explicit"`
	}
	encryptedData struct {
		Version int
		Content struct {
			Type      asn1.ObjectIdentifier
			Algorithm pkix.AlgorithmIdentifier
			Data      []byte `asn1:"tag:0,optional"`
		}
	}
)

const (
	oidEncryptedData  = "1.2.840.113549.1.7.6"
	oidKeyBag         = "1.2.840.113549.1.12.10.1.1"
	oidShroudedKeyBag = "1.2.840.113549.1.12.10.1.2"
	oidCertBag        = "1.2.840.113549.1.12.10.1.3"
)

func readSections(data []byte) ([]typedValue, error) {
	file, err := decode[pfx](data)
	if err != nil {
		return nil, err
	}
	plain, err := decode[[]byte](file.AuthSafe.Value.Bytes)
	if err != nil {
		return nil, err
	}
	return decode[[]typedValue](plain)
}

func (s *Store) addSection(section typedValue, password string) error {
	bags, err := bagsOf(section, password)
	if err != nil {
		return err
	}
	for _, bag := range bags {
		if err := s.addBag(bag); err != nil {
			return err
		}
	}
	return nil
}

func bagsOf(section typedValue, password string) ([]typedValue, error) {
	plain, err := decode[[]byte](section.Value.Bytes)
	if section.Type.String() == oidEncryptedData {
		var encrypted encryptedData
		if encrypted, err = decode[encryptedData](section.Value.Bytes); err == nil {
			plain, err = decrypt(encrypted.Content.Algorithm, encrypted.Content.Data, password)
		}
	}
	if err != nil {
		return nil, err
	}
	return decode[[]typedValue](plain)
}

func (s *Store) addBag(bag typedValue) error {
	switch bag.Type.String() {
	case oidKeyBag:
		s.keys = append(s.keys, plainKey(bag.Value.Bytes))
	case oidShroudedKeyBag:
		s.keys = append(s.keys, encryptedKey(bag.Value.Bytes))
	case oidCertBag:
		certificate, err := decode[typedValue](bag.Value.Bytes)
		if err != nil {
			return err
		}
		der, err := decode[[]byte](certificate.Value.Bytes)
		if err != nil {
			return err
		}
		return s.addCertificate(der)
	}
	return nil
}

func decode[T any](der []byte) (value T, _ error) {
	if _, err := asn1.Unmarshal(der, &value); err != nil {
		return value, errors.New("its structure cannot be read")
	}
	return value, nil
}

// isASN1 tells what a right password decrypts from what a wrong one does.
func isASN1(data []byte) bool {
	rest, err := asn1.Unmarshal(data, new([]asn1.RawValue))
	return err == nil && len(rest) == 0
}
