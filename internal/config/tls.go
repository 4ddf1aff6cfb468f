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

// usesTLS is tls.enabled if that is set. Otherwise any TLS setting turns it on.
func (v values) usesTLS() bool {
	if v.has("tls.enabled") {
		return get(v, "tls.enabled", parseBool)
	}
	hasStore := v.has("tls.ca") || v.has("tls.cert") || v.has("tls.key")
	verifiesLess := v.has("tls.verify") && v["tls.verify"].lower() != "full"
	return hasStore || verifiesLess || strings.EqualFold(v["sasl.mechanism"].text, mechanismIAM)
}

// tls is nil for plaintext.
func (r resolver) tls(ctx context.Context) (_ *conn.TLS, err error) {
	if !r.values.usesTLS() {
		return nil, nil
	}
	settings := &conn.TLS{Verify: map[string]conn.Verify{"ca": conn.VerifyAuthority, "none": conn.VerifyNothing}[r.values["tls.verify"].lower()]}
	settings.Roots, err = r.roots(ctx, "tls.ca")
	if err != nil {
		return nil, err
	}
	if r.values.has("tls.cert") || r.values.has("tls.key") {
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
	store, err := r.trustStore(ctx, name)
	if err != nil {
		return nil, err
	}
	roots, err := store.Roots()
	if err != nil {
		return nil, r.storeError(v, err)
	}
	return roots, nil
}

// trustStore may also be a directory.
func (r resolver) trustStore(ctx context.Context, name string) (*keystore.Store, error) {
	v := r.values[name]
	if !isDirectory(v.path(r.getenv)) {
		store, _, err := r.store(ctx, name)
		return store, err
	}
	store, err := readCADirectory(ctx, v.path(r.getenv))
	if err != nil {
		return nil, r.storeError(v, err)
	}
	return store, nil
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
	source, hasOwn := r.values["tls.key_password"]
	if hasOwn {
		if password, err = r.password(ctx, "tls.key_password"); err != nil {
			return nil, err
		}
	}
	identities, err := store.Identities(password)
	if errors.Is(err, keystore.ErrKeyPassword) && !hasOwn {
		source = holder
		if password, err = r.required(ctx, "tls.key_password", "the password of the key in "+r.storeName(holder), holder); err != nil {
			return nil, err
		}
		identities, err = store.Identities(password)
	}
	if errors.Is(err, keystore.ErrKeyPassword) {
		return nil, source.errorf("%w", readError{fmt.Errorf("wrong password for the key in %s", r.storeName(holder))})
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
	source, given := r.values[passwordKey]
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
			source = v
		}
		return nil, "", source.errorf("%w", readError{fmt.Errorf("wrong password for %s", r.storeName(v))})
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
	return v.errorf("%w", readError{fmt.Errorf("cannot use %s: %w", r.storeName(v), err)})
}
