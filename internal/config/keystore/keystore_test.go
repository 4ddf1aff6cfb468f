package keystore

import (
	"bytes"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"slices"
	"strings"
	"testing"

	"lagtop/internal/testkit/sectest"
)

const storePassword, keyPassword = sectest.StorePassword, sectest.KeyPassword

// joined is several files of the test stores as one.
func joined(names string) (data []byte) {
	for name := range strings.FieldsSeq(names) {
		data = append(data, sectest.Store(name)...)
	}
	return data
}

func identities(data []byte, storePassword, keyPassword string) ([]tls.Certificate, error) {
	store, err := Read(data, storePassword)
	if err != nil {
		return nil, err
	}
	return store.Identities(keyPassword)
}

// clientStores has the password of the key in each.
var clientStores = map[string]string{
	"client.pem":                    "",
	"client.crt client.key":         "",
	"client.crt client-aes.key":     keyPassword,
	"client.crt client-3des.key":    keyPassword,
	"client.crt client-openssl.key": keyPassword,
	"client.jks":                    keyPassword,
	"client.p12":                    storePassword,
	"client-legacy.p12":             storePassword,
	"client-own-password.p12":       keyPassword,
	"two-keys.p12":                  storePassword,
}

func TestEveryKindOfStoreGivesTheSameIdentity(t *testing.T) {
	want := sectest.Identity("client.pem").Certificate
	for names, password := range clientStores {
		got, err := identities(joined(names), storePassword, password)
		if !slices.ContainsFunc(got, func(c tls.Certificate) bool {
			return slices.EqualFunc(c.Certificate[:min(2, len(c.Certificate))], want, bytes.Equal)
		}) {
			t.Errorf("%s: no identity has the client's chain: %v", names, err)
		}
		if _, err := identities(joined(names), storePassword, "wrong"); password == keyPassword && !errors.Is(err, ErrKeyPassword) {
			t.Errorf("%s with a wrong key password: %v", names, err)
		}
	}
}

func TestEveryKindOfStoreGivesTheSameAuthority(t *testing.T) {
	pem := string(sectest.Store("ca.pem"))
	stores := map[string][]byte{
		"on one line":        []byte(strings.ReplaceAll(pem, "\n", " ")),
		"with escaped lines": []byte(strings.ReplaceAll(pem, "\n", `\n`)),
		"as Windows saves":   []byte("\ufeffsubject=Test CA\r\n" + strings.ReplaceAll(pem, "\n", "\r\n")),
	}
	for _, names := range []string{"ca.pem", "other-ca.pem ca.pem", "ca.der", "ca.jks", "ca.p12", "ca-openssl.p12", "client.jks"} {
		stores[names] = joined(names)
	}
	for name, data := range stores {
		store, err := Read(data, storePassword)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		roots, _ := store.Roots()
		if _, err := sectest.Identity("broker.pem").Leaf.Verify(x509.VerifyOptions{Roots: roots}); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAWrongStorePassword(t *testing.T) {
	for _, name := range []string{"ca.jks", "ca.p12", "client.p12", "client-legacy.p12", "client-own-password.p12"} {
		if _, err := Read(sectest.Store(name), "wrong"); !errors.Is(err, ErrStorePassword) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if _, err := Read(sectest.Store("ca.jks"), "пароль"); !errors.Is(err, errWidePassword) {
		t.Errorf("a password that may be right gave %v", err)
	}
	if store, err := Read(sectest.Store("ca.jks"), ""); err != nil || len(store.Certificates) != 1 {
		t.Errorf("Java opens a JKS store with no password, and we got %v", err)
	}
}

func TestAStoreThatIsOfNoUse(t *testing.T) {
	for want, data := range map[string][]byte{
		"not a JKS, PKCS12 or PEM": []byte("hello"),
		"no private key":           joined("client.crt"),
		"no certificate belongs":   joined("ca.pem client.key"),
		"damaged JKS":              joined("client.jks")[:900],
		"damaged or unusual":       joined("client.p12")[:900],
		"damaged PEM":              bytes.Replace(joined("client.pem"), []byte("MII"), []byte("M!I"), 1),
	} {
		if _, err := identities(data, storePassword, keyPassword); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// FuzzRead holds that a damaged store never crashes, and never pairs a key with another's certificate.
func FuzzRead(f *testing.F) {
	for names := range clientStores {
		f.Add(joined(names))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		found, _ := identities(data, storePassword, keyPassword)
		for _, identity := range found {
			if !belongsTo(identity.PrivateKey.(crypto.Signer), identity.Leaf) {
				t.Error("the key is not the certificate's")
			}
		}
	})
}
