package keystore

import (
	"cmp"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"regexp"
	"strings"
)

// pemBlock finds blocks wherever they stand: inline in a properties file, they have lost their line breaks.
var pemBlock = regexp.MustCompile(`(?s)(-----BEGIN [A-Z0-9 ]+-----)\s*(.*?)\s*(-----END [A-Z0-9 ]+-----)`)

func readPEM(data []byte) (*Store, error) {
	store := new(Store)
	var rejected error
	for _, parts := range pemBlock.FindAllStringSubmatch(strings.ReplaceAll(string(data), `\n`, "\n"), -1) {
		block, _ := pem.Decode([]byte(strings.Join(parts[1:], "\n")))
		switch {
		case block == nil:
			return nil, errors.New("it holds a damaged PEM block")
		case block.Type == "CERTIFICATE":
			rejected = cmp.Or(rejected, store.addCertificate(block.Bytes))
		case block.Type == "ENCRYPTED PRIVATE KEY":
			store.keys = append(store.keys, encryptedKey(block.Bytes))
		case block.Headers["DEK-Info"] != "":
			store.keys = append(store.keys, opensslEncrypted(block))
		case strings.HasSuffix(block.Type, "PRIVATE KEY"):
			store.keys = append(store.keys, plainKey(block.Bytes))
		}
	}
	return store.usable(rejected)
}

func opensslEncrypted(block *pem.Block) storedKey {
	return func(password string) ([]byte, error) {
		der, err := x509.DecryptPEMBlock(block, []byte(password)) //nolint:staticcheck // weak, but it is what "openssl genrsa -des3" wrote
		if err != nil || !isASN1(der) {
			return nil, ErrKeyPassword
		}
		return der, nil
	}
}
