package keystore

import (
	"encoding/asn1"
	"errors"
)

// mostIterations is well above any tool's choice, and takes a few seconds.
const mostIterations = 5_000_000

var errIterations = errors.New("it asks for its password to be hashed more than the limit of 5,000,000 times")

// checkIterations finds every count of iterations that is not itself encrypted, since go-pkcs12 has no
// limit and cannot be interrupted. In each scheme, and in a store's checksum, the count follows the salt.
func checkIterations(der []byte) error {
	for lists := [][]byte{der}; len(lists) > 0; lists = lists[1:] {
		afterSalt := false
		for rest := lists[0]; len(rest) > 0; {
			var item asn1.RawValue
			var err error
			if rest, err = asn1.Unmarshal(rest, &item); err != nil {
				break
			}
			if afterSalt {
				if count, err := decode[int64](item.FullBytes); err == nil && count > mostIterations {
					return errIterations
				}
			}
			// An octet string may be a salt, or may wrap further structures.
			afterSalt = item.Class == asn1.ClassUniversal && item.Tag == asn1.TagOctetString
			if afterSalt || item.IsCompound {
				lists = append(lists, item.Bytes)
			}
		}
	}
	return nil
}
