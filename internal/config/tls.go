package config

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"lagtop/internal/config/keystore"
	"lagtop/kafka/conn"
)

// tls is nil for plaintext. Any TLS setting turns it on, unless tls.enabled is false.
func (r resolver) tls(ctx context.Context) (_ *conn.TLS, err error) {
	has := func(name string) bool { return r.values[name].text != "" }
	on := has("tls.ca") || has("tls.cert") || has("tls.key") || has("tls.verify") && r.values["tls.verify"].lower() != "full" ||
		strings.EqualFold(r.values["sasl.mechanism"].text, mechanismIAM)
	if has("tls.enabled") {
		on = get(r.values, "tls.enabled", parseBool)
	}
	if !on {
		return nil, nil
	}
	settings := &conn.TLS{Verify: map[string]conn.Verify{"ca": conn.VerifyAuthority, "none": conn.VerifyNothing}[r.values["tls.verify"].lower()]}
	if settings.Roots, err = r.roots(ctx, "tls.ca"); err != nil {
		return nil, err
	}
	if has("tls.cert") || has("tls.key") {
		settings.Certificates, err = r.identities(ctx)
	}
	return settings, err
}

// roots is nil if the key is not set.
func (r resolver) roots(ctx context.Context, name string) (*x509.CertPool, error) {
	v, given := r.values[name]
	if !given {
		return nil, nil
	}
	store, _, err := r.store(ctx, name)
	if err != nil {
		return nil, err
	}
	roots, err := store.Roots()
	if err != nil {
		return nil, r.storeError(v, err)
	}
	return roots, nil
}

func (r resolver) identities(ctx context.Context) ([]tls.Certificate, error) {
	holder, given := r.values["tls.cert"]
	if !given {
		return nil, r.values["tls.key"].errorf("a key needs its certificate too")
	}
	store, password, err := r.store(ctx, "tls.cert")
	if err != nil {
		return nil, err
	}
	if key, apart := r.values["tls.key"]; apart {
		keys, _, err := r.store(ctx, "tls.key")
		if err != nil {
			return nil, err
		}
		store.Add(keys)
		holder = key
	}
	blamed, hasOwn := r.values["tls.key_password"]
	if hasOwn {
		if password, err = r.password(ctx, "tls.key_password"); err != nil {
			return nil, err
		}
	}
	identities, err := store.Identities(password)
	if errors.Is(err, keystore.ErrKeyPassword) && !hasOwn {
		blamed = holder
		if password, err = r.required(ctx, "tls.key_password", "the password of the key in "+r.storeName(holder), holder); err != nil {
			return nil, err
		}
		identities, err = store.Identities(password)
	}
	if errors.Is(err, keystore.ErrKeyPassword) {
		return nil, blamed.errorf("%w", unreadable{fmt.Errorf("wrong password for the key in %s", r.storeName(holder))})
	}
	if err != nil {
		return nil, r.storeError(holder, err)
	}
	return identities, nil
}

// store opens the store under a key, and also returns its password.
func (r resolver) store(ctx context.Context, name string) (*keystore.Store, string, error) {
	v, passwordKey := r.values[name], name+"_password"
	data, err := r.storeData(ctx, v)
	if err != nil {
		return nil, "", v.errorf("%w", err)
	}
	var password string
	blamed, given := r.values[passwordKey]
	if name != "tls.key" { // whose password opens the key, not the file
		if password, err = r.password(ctx, passwordKey); err != nil {
			return nil, "", err
		}
	}
	store, err := keystore.Read(data, password)
	if errors.Is(err, keystore.ErrStorePassword) && password == "" {
		if password, err = r.required(ctx, passwordKey, "the password of "+r.storeName(v), v); err != nil {
			return nil, "", err
		}
		store, err = keystore.Read(data, password)
	}
	if errors.Is(err, keystore.ErrStorePassword) {
		if !given {
			blamed = v
		}
		return nil, "", blamed.errorf("%w", unreadable{fmt.Errorf("wrong password for %s", r.storeName(v))})
	}
	if err != nil {
		return nil, "", r.storeError(v, err)
	}
	return store, password, nil
}

// inlinePrefix marks a binary store that is written out in place of its path.
const inlinePrefix = "base64:"

func isInline(v value) bool {
	return strings.Contains(v.text, "-----BEGIN") || strings.HasPrefix(v.text, inlinePrefix)
}

func (r resolver) storeData(ctx context.Context, v value) ([]byte, error) {
	if !isInline(v) {
		return readFile(ctx, v.path(r.getenv))
	}
	if encoded, ok := strings.CutPrefix(v.text, inlinePrefix); ok {
		return base64.StdEncoding.DecodeString(strings.Join(strings.Fields(encoded), ""))
	}
	return []byte(v.text), nil
}

func (r resolver) storeName(v value) string {
	if isInline(v) {
		return "the inline store"
	}
	return v.path(r.getenv)
}

func (r resolver) storeError(v value, err error) error {
	return v.errorf("%w", unreadable{fmt.Errorf("cannot use %s: %w", r.storeName(v), err)})
}
