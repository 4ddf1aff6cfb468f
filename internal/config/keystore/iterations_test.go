package keystore

import (
	"bytes"
	"crypto/cipher"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"math"
	"slices"
	"testing"

	"lagtop/internal/testkit/sectest"
)

// endless returns a copy of der for each of its counts of iterations, with that count made huge.
func endless(der []byte) (copies [][]byte) {
	huge, _ := asn1.Marshal(math.MaxInt64)
	for rest := der; len(rest) > 0; {
		var item asn1.RawValue
		after, err := asn1.Unmarshal(rest, &item)
		if err != nil {
			return nil
		}
		before := der[:len(der)-len(rest)]
		if count, err := decode[int](item.FullBytes); err == nil && (count == 2048 || count == 10_000) {
			copies = append(copies, slices.Concat(before, huge, after))
		}
		for _, content := range endless(item.Bytes) {
			wrapped, _ := asn1.Marshal(asn1.RawValue{Class: item.Class, Tag: item.Tag, IsCompound: item.IsCompound, Bytes: content})
			copies = append(copies, slices.Concat(before, wrapped, after))
		}
		rest = after
	}
	return copies
}

func TestAHugeCountOfIterationsIsRefused(t *testing.T) {
	// A store has a count for its checksum, one for its certificates and one for each key.
	for name, counts := range map[string]int{"ca.p12": 2, "client.p12": 3, "client-legacy.p12": 3, "two-keys.p12": 4, "client-aes.key": 1, "client-3des.key": 1} {
		der := sectest.Store(name)
		block, _ := pem.Decode(der)
		if block != nil {
			der = block.Bytes
		}
		copies := endless(der)
		if len(copies) != counts {
			t.Errorf("%s has %d counts, want %d", name, len(copies), counts)
		}
		for i, data := range copies {
			if block != nil {
				data = pem.EncodeToMemory(&pem.Block{Type: block.Type, Bytes: data})
			}
			if _, err := identities(data, storePassword, keyPassword); !errors.Is(err, errIterations) {
				t.Errorf("%s, count %d: got %v", name, i, err)
			}
		}
	}
}

// encrypted is a section of bags, encrypted with triple DES under the store's password.
func encrypted(t *testing.T, bags []typedValue) typedValue {
	parameters := encode(derivation{Salt: []byte("salt"), Iterations: 1})
	block, iv, err := deriveTripleDES(parameters, storePassword)
	if err != nil {
		t.Fatal(err)
	}
	data := encode(bags)
	padding := len(iv) - len(data)%len(iv)
	data = append(data, bytes.Repeat([]byte{byte(padding)}, padding)...)
	cipher.NewCBCEncrypter(block, iv).CryptBlocks(data, data)

	var section encryptedData
	section.Content.Type, section.Content.Data = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 7, 1}, data
	section.Content.Algorithm = pkix.AlgorithmIdentifier{Algorithm: asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 12, 1, 3}, Parameters: asn1.RawValue{FullBytes: parameters}}
	return newTypedValue(asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 7, 6}, encode(section))
}

func TestAHugeCountInsideAnEncryptedSectionIsRefused(t *testing.T) {
	sections, err := readSections(sectest.Store("client.p12"))
	if err != nil {
		t.Fatal(err)
	}
	certificates, visibleKey := sections[0], sections[1]
	key, _ := bagsOf(visibleKey, "")
	endlessKey, _ := decode[[]typedValue](endless(encode(key))[0])
	for name, c := range map[string]struct {
		sections []typedValue
		want     error
	}{
		"an ordinary count":    {[]typedValue{certificates, encrypted(t, key)}, nil},
		"the only key":         {[]typedValue{certificates, encrypted(t, endlessKey)}, errIterations},
		"before a visible key": {[]typedValue{encrypted(t, endlessKey), visibleKey}, errIterations},
		"after a visible key":  {[]typedValue{visibleKey, encrypted(t, endlessKey)}, errIterations},
	} {
		if _, err := identities(encodePKCS12(c.sections, bmpString(storePassword)), storePassword, storePassword); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}
