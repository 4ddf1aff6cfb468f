package keystore

import (
	"bytes"
	"cmp"
	"errors"
	"strings"
	"unicode"

	jks "github.com/pavlo-v-chernykh/keystore-go/v4"
)

func readJKS(data []byte, password string) (*Store, error) {
	if beyondLatin1(password) {
		return nil, errWidePassword
	}
	entries := jks.New(jks.WithOrderedAliases(), jks.WithCaseExactAliases())
	// The password only guards a checksum. Without one Java skips the check, and so do we.
	if err := entries.Load(bytes.NewReader(data), latin1(password)); err != nil {
		if !strings.Contains(err.Error(), "invalid digest") {
			return nil, errors.New("it is a damaged JKS store")
		}
		if password != "" {
			return nil, ErrStorePassword
		}
	}
	store := new(Store)
	var rejected error
	for _, alias := range entries.Aliases() {
		if trusted, err := entries.GetTrustedCertificateEntry(alias); err == nil {
			rejected = cmp.Or(rejected, store.addCertificate(trusted.Certificate.Content))
			continue
		}
		chain, err := entries.GetPrivateKeyEntryCertificateChain(alias)
		if err != nil {
			return nil, err
		}
		for _, certificate := range chain {
			rejected = cmp.Or(rejected, store.addCertificate(certificate.Content))
		}
		store.keys = append(store.keys, func(password string) ([]byte, error) {
			if beyondLatin1(password) {
				return nil, errWidePassword
			}
			entry, err := entries.GetPrivateKeyEntry(alias, latin1(password))
			if err != nil {
				return nil, ErrKeyPassword
			}
			return entry.PrivateKey, nil
		})
	}
	return store.usable(rejected)
}

var errWidePassword = errors.New("a JKS password with characters beyond Latin-1 is not supported; change it with keytool -storepasswd or -keypasswd")

func beyondLatin1(password string) bool {
	return strings.ContainsFunc(password, func(r rune) bool { return r > unicode.MaxLatin1 })
}

// latin1 is what the JKS library wants: it widens each byte to one of Java's characters.
func latin1(password string) []byte {
	var narrow []byte
	for _, r := range password {
		narrow = append(narrow, byte(r))
	}
	return narrow
}
