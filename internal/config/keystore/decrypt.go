package keystore

import (
	"bytes"
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/des"
	"crypto/pbkdf2"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/x509/pkix"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"slices"
	"unicode/utf16"
)

const (
	oidPBES2 = "1.2.840.113549.1.5.13"
	// oidSHA1TripleDES is the scheme that encrypted PEM keys for Kafka use, as Java before 19 reads no PBES2 there.
	oidSHA1TripleDES = "1.2.840.113549.1.12.1.3"
	oidPBKDF2        = "1.2.840.113549.1.5.12"
	oidTripleDES     = "1.2.840.113549.3.7"
)

// encryptedKey is an EncryptedPrivateKeyInfo of PKCS8.
func encryptedKey(der []byte) storedKey {
	return func(password string) ([]byte, error) {
		info, err := decode[struct {
			Algorithm pkix.AlgorithmIdentifier
			Data      []byte
		}](der)
		if err != nil {
			return nil, err
		}
		return decrypt(info.Algorithm, info.Data, password)
	}
}

// decrypt is here because go-pkcs12 opens only a whole store with one password, and
// youmark/pkcs8 reads neither a store's certificates nor the triple DES scheme.
func decrypt(algorithm pkix.AlgorithmIdentifier, data []byte, password string) ([]byte, error) {
	derive := derivePBES2
	switch algorithm.Algorithm.String() {
	case oidPBES2:
	case oidSHA1TripleDES:
		derive = deriveTripleDES
	default:
		return nil, unknownScheme(algorithm)
	}
	block, iv, err := derive(algorithm.Parameters.FullBytes, password)
	if err != nil {
		return nil, err
	}
	if len(iv) != block.BlockSize() || len(data) == 0 || len(data)%len(iv) != 0 {
		return nil, errors.New("its encrypted part is damaged")
	}
	plain := make([]byte, len(data))
	cipher.NewCBCDecrypter(block, iv).CryptBlocks(plain, data)
	if end := len(plain) - int(plain[len(plain)-1]); end >= 0 && isASN1(plain[:end]) {
		return plain[:end], nil
	}
	return nil, ErrKeyPassword
}

func unknownScheme(algorithm pkix.AlgorithmIdentifier) error {
	return fmt.Errorf("lagtop cannot decrypt the scheme %s; write the key anew with openssl pkcs8 -topk8", algorithm.Algorithm)
}

type derivation struct {
	Salt       []byte
	Iterations int
	KeyLength  int                      `asn1:"optional"`
	Function   pkix.AlgorithmIdentifier `asn1:"optional"`
}

func decodeDerivation(der []byte) (derivation, error) {
	d, err := decode[derivation](der)
	switch {
	case err != nil:
	case d.Iterations > maxIterations:
		err = errIterations
	case len(d.Salt) == 0:
		err = errors.New("its encrypted part is damaged")
	}
	return d, err
}

func derivePBES2(parameters []byte, password string) (block cipher.Block, iv []byte, _ error) {
	scheme, err := decode[struct{ Derivation, Cipher pkix.AlgorithmIdentifier }](parameters)
	if err != nil {
		return nil, nil, err
	}
	if scheme.Derivation.Algorithm.String() != oidPBKDF2 {
		return nil, nil, unknownScheme(scheme.Derivation)
	}
	d, err := decodeDerivation(scheme.Derivation.Parameters.FullBytes)
	if err != nil {
		return nil, nil, err
	}
	function := map[string]func() hash.Hash{
		"1.2.840.113549.2.7":  sha1.New,
		"1.2.840.113549.2.9":  sha256.New,
		"1.2.840.113549.2.11": sha512.New,
	}[cmp.Or(d.Function.Algorithm.String(), "1.2.840.113549.2.7")]
	size := map[string]int{
		"2.16.840.1.101.3.4.1.2":  16, // AES-128-CBC
		"2.16.840.1.101.3.4.1.22": 24,
		"2.16.840.1.101.3.4.1.42": 32,
		oidTripleDES:              24,
	}[scheme.Cipher.Algorithm.String()]
	if function == nil {
		return nil, nil, unknownScheme(d.Function)
	}
	if size == 0 {
		return nil, nil, unknownScheme(scheme.Cipher)
	}
	key, err := pbkdf2.Key(function, password, d.Salt, d.Iterations, size)
	if err != nil {
		return nil, nil, err
	}
	newCipher := aes.NewCipher
	if scheme.Cipher.Algorithm.String() == oidTripleDES {
		newCipher = des.NewTripleDESCipher
	}
	block, err = newCipher(key)
	return block, scheme.Cipher.Parameters.Bytes, err
}

func deriveTripleDES(parameters []byte, password string) (block cipher.Block, iv []byte, _ error) {
	d, err := decodeDerivation(parameters)
	if err != nil {
		return nil, nil, err
	}
	block, err = des.NewTripleDESCipher(d.pkcs12Bytes(bmpString(password), forKey, 24))
	return block, d.pkcs12Bytes(bmpString(password), forIV, des.BlockSize), err
}

// bmpString is a password as PKCS12's own derivation takes it.
func bmpString(password string) (encoded []byte) {
	for _, unit := range utf16.Encode([]rune(password + "\x00")) {
		encoded = binary.BigEndian.AppendUint16(encoded, unit)
	}
	return encoded
}

// The purposes of derived bytes.
const forKey, forIV, forMAC = 1, 2, 3

// pkcs12Bytes is the derivation of RFC 7292, appendix B.2, with SHA-1.
func (d derivation) pkcs12Bytes(password []byte, purpose byte, size int) []byte {
	const v = sha1.BlockSize
	fill := func(pattern []byte) []byte {
		return bytes.Repeat(pattern, v/max(1, len(pattern))+2)[:(len(pattern)+v-1)/v*v]
	}
	input := slices.Concat(fill([]byte{purpose}), fill(d.Salt), fill(password))
	var derived []byte
	for len(derived) < size {
		sum := sha1.Sum(input)
		for range d.Iterations - 1 {
			sum = sha1.Sum(sum[:])
		}
		derived = append(derived, sum[:]...)
		for block := range slices.Chunk(input[v:], v) {
			carry := 1
			for i := v - 1; i >= 0; i-- {
				carry += int(block[i]) + int(sum[i%len(sum)])
				block[i], carry = byte(carry), carry>>8
			}
		}
	}
	return derived[:size]
}
