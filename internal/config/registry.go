package config

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/proxy"

	"lagtop/internal/decode/registry"
	"lagtop/kafka/conn"
	"lagtop/kafka/conn/token"
)

const registryPrefix, registryURL = "schema_registry.", "schema_registry.url"

func registryKeys() []key {
	return []key{
		{name: registryURL, shape: list, help: "decode records with the Schema Registry at this `URL`"},
		{name: "schema_registry.username"},
		{name: "schema_registry.password", shape: secret},
		{name: "schema_registry.headers", shape: pairs, check: checks(parsePairs)},
		{name: "schema_registry.oauth.token", shape: secret},
		{name: "schema_registry.oauth.token_url", check: checks(parseEndpoint)},
		{name: "schema_registry.oauth.client_id"},
		{name: "schema_registry.oauth.client_secret", shape: secret},
		{name: "schema_registry.oauth.scope"},
		{name: "schema_registry.oauth.audience"},
		{name: "schema_registry.oauth.ca"},
		{name: "schema_registry.tls.verify", fallback: "full", check: oneOf("full", "ca", "none")},
		{name: "schema_registry.tls.ca"},
		{name: "schema_registry.tls.ca_password", shape: secret},
		{name: "schema_registry.tls.cert"},
		{name: "schema_registry.tls.cert_password", shape: secret},
		{name: "schema_registry.tls.key"},
		{name: "schema_registry.tls.key_password", shape: secret},
	}
}

// forRegistryOf drops a source's registry settings if a stronger one names another registry, which must not get its credentials.
func (v values) forRegistryOf(stronger values) values {
	own, asked := v[registryURL].text, stronger[registryURL].text
	if own == "" || asked == "" || strings.TrimRight(own, "/") == strings.TrimRight(asked, "/") {
		return v
	}
	return v.without(func(name string, _ value) bool { return strings.HasPrefix(name, registryPrefix) })
}

// Registry says how to reach the Schema Registry, if there is one. Only a command that
// decodes calls it, so an error here affects no other. Secrets are fetched when the registry is first asked.
func (s *Settings) Registry(ctx context.Context) (settings registry.Settings, err error) {
	address, given := s.resolver.values[registryURL]
	if !given {
		return settings, nil
	}
	// The registry's TLS and OAuth settings are the brokers' under other names.
	r := resolver{values: values{}, getenv: s.resolver.getenv, rename: strings.NewReplacer("tls.", registryPrefix+"tls.", "sasl.", registryPrefix)}
	for name, v := range s.resolver.values {
		if rest, ours := strings.CutPrefix(name, registryPrefix); ours {
			r.values[strings.Replace(rest, "oauth.", "sasl.oauth.", 1)] = v
		}
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: time.Minute}
	var dial token.Dial
	if socks := s.Connection.Proxy; socks != nil {
		transport.Proxy, dial = http.ProxyURL(socks), dialThrough(socks)
	}
	trust, err := r.tls(ctx)
	if err != nil {
		return settings, err
	}
	transport.TLSClientConfig = httpsConfig(trust)
	settings = registry.Settings{
		URLs: strings.Split(address.text, ","), User: r.values["username"].text,
		Header: http.Header{}, Transport: transport, Timeout: s.Connection.Timeout,
	}
	for name, text := range get(r.values, "headers", parsePairs) {
		settings.Header.Set(name, text)
	}
	if _, given := r.values["password"]; given {
		if settings.User == "" {
			return settings, r.values["password"].errorf("a password needs schema_registry.username too")
		}
		settings.Password = cachedSecret(func(ctx context.Context) (token.Token, error) {
			password, err := r.password(ctx, "password")
			return token.Token{Value: password, Expiry: time.Now().Add(time.Hour)}, err
		})
	}
	if r.values.has("sasl.oauth.token") || r.values.has("sasl.oauth.token_url") {
		source, err := r.tokenSource(ctx, address)
		if err != nil {
			return settings, err
		}
		settings.Token = cachedSecret(func(ctx context.Context) (token.Token, error) { return source(ctx, dial) })
	}
	return settings, nil
}

// cachedSecret fetches a secret anew only when the last is about to expire.
func cachedSecret(fetch func(context.Context) (token.Token, error)) registry.Secret {
	var mu sync.Mutex
	var last token.Token
	return func(ctx context.Context) (string, error) {
		mu.Lock()
		defer mu.Unlock()
		if time.Until(last.Expiry) < 5*time.Second {
			fresh, err := fetch(ctx)
			if err != nil {
				return "", err
			}
			last = fresh
		}
		return last.Value, nil
	}
}

func dialThrough(socks *url.URL) token.Dial {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		dialer, err := proxy.FromURL(socks, proxy.Direct)
		if err != nil {
			return nil, err
		}
		return dialer.(proxy.ContextDialer).DialContext(ctx, network, address)
	}
}

func httpsConfig(trust *conn.TLS) *tls.Config {
	if trust == nil {
		return nil
	}
	config := &tls.Config{RootCAs: trust.Roots, Certificates: trust.Certificates, InsecureSkipVerify: trust.Verify != conn.VerifyFull}
	if trust.Verify == conn.VerifyAuthority {
		config.VerifyConnection = func(state tls.ConnectionState) error {
			options := x509.VerifyOptions{Roots: trust.Roots, Intermediates: x509.NewCertPool()}
			for _, certificate := range state.PeerCertificates[1:] {
				options.Intermediates.AddCert(certificate)
			}
			_, err := state.PeerCertificates[0].Verify(options)
			return err
		}
	}
	return config
}
