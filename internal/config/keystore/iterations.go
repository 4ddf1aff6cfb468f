package keystore

import (
	"crypto/hmac"
	"crypto/sha1"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"slices"
)

// maxIterations is well above any tool's choice, and takes a few seconds.
const maxIterations = 5_000_000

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
				if count, err := decode[int64](item.FullBytes); err == nil && count > maxIterations {
					return errIterations
				}
			}
			// An octet string may be a salt, or may wrap further structures. The library ignores a salt's class.
			afterSalt = item.Tag == asn1.TagOctetString
			if afterSalt || item.IsCompound {
				lists = append(lists, item.Bytes)
			}
		}
	}
	return nil
}

// withVisibleKeyFirst rewrites a store so that go-pkcs12 cannot reach a key inside an encrypted section,
// whose count [checkIterations] has not seen: the library decrypts the first key and refuses a second unread.
// Looking into the section instead would need RC2, which older stores use and Go lacks.
//
// It returns a store for each way to encode the password, or none if no key is visible.
func withVisibleKeyFirst(sections []typedValue, password string) (stores [][]byte) {
	i := slices.IndexFunc(sections, hasVisibleKey)
	if i < 0 {
		return nil
	}
	reordered := slices.Concat(sections[i:], sections[:i])
	stores = append(stores, encodePKCS12(reordered, bmpString(password)))
	if password == "" { // some tools encode it as no bytes at all
		stores = append(stores, encodePKCS12(reordered, nil))
	}
	return stores
}

func hasVisibleKey(section typedValue) bool {
	if section.Type.String() == oidEncryptedData {
		return false
	}
	bags, _ := bagsOf(section, "")
	return slices.ContainsFunc(bags, func(bag typedValue) bool {
		return bag.Type.String() == oidKeyBag || bag.Type.String() == oidShroudedKeyBag
	})
}

// encodePKCS12 gives the sections the cheapest checksum that the library accepts.
func encodePKCS12(sections []typedValue, password []byte) []byte {
	type digestInfo struct {
		Algorithm pkix.AlgorithmIdentifier
		Digest    []byte
	}
	type macData struct {
		Digest digestInfo
		Salt   []byte
	}
	oidData, oidSHA1 := asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 7, 1}, asn1.ObjectIdentifier{1, 3, 14, 3, 2, 26}
	content, d := encode(sections), derivation{Salt: []byte{0}, Iterations: 1}
	mac := hmac.New(sha1.New, d.pkcs12Bytes(password, forMAC, sha1.Size))
	mac.Write(content)
	return encode(struct {
		Version  int
		AuthSafe typedValue
		MAC      macData
	}{3, newTypedValue(oidData, encode(content)), macData{digestInfo{pkix.AlgorithmIdentifier{Algorithm: oidSHA1}, mac.Sum(nil)}, d.Salt}})
}

func newTypedValue(kind asn1.ObjectIdentifier, der []byte) typedValue {
	return typedValue{kind, asn1.RawValue{Class: asn1.ClassContextSpecific, IsCompound: true, Bytes: der}}
}

// encode gives nothing for a value that cannot be encoded, which the library then refuses.
func encode[T any](value T) []byte {
	der, _ := asn1.Marshal(value)
	return der
}
