package config

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"lagtop/internal/config/properties"
)

// clientFile turns a Kafka client's properties file into values. It takes only
// what says how to connect: the file may be an application's, and its group,
// instance or client id would make lagtop pass for that application.
type clientFile struct {
	ctx     context.Context
	getenv  func(string) string
	origin  origin
	entries map[string]properties.Entry
	values  values
	// err is the first error. After it nothing more is taken.
	err error
}

// readClientFile returns the brokers even beside an error in another key.
func readClientFile(ctx context.Context, data []byte, at origin, getenv func(string) string) (values, error) {
	entries, err := parseClientFile(data)
	if err != nil {
		return nil, at.errorf("%w", err)
	}
	f := &clientFile{ctx: ctx, getenv: getenv, origin: at, entries: map[string]properties.Entry{}, values: values{}}
	for _, entry := range entries {
		f.entries[entry.Key] = entry
	}
	f.take("bootstrap_server", "bootstrap.servers", "metadata.broker.list")
	for _, entry := range entries {
		f.err = cmp.Or(f.err, checkKey(entry, at))
	}
	if !slices.ContainsFunc(entries, func(e properties.Entry) bool { return isClientKey(e.Key) }) {
		return nil, cmp.Or(f.err, at.errorf("%w", errNoSettings))
	}
	protocol := f.get("security.protocol")
	if protocol.text != "" {
		f.fail(protocol, oneOf("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL")(protocol.text))
	}
	if strings.HasSuffix(protocol.lower(), "ssl") {
		f.takeTLS(protocol)
	}
	if strings.HasPrefix(protocol.lower(), "sasl") {
		f.takeSASL(protocol)
	}
	f.takeRegistry()
	return f.values, f.err
}

func (f *clientFile) fail(v value, err error) {
	if err != nil && f.err == nil {
		f.err = withSyntaxHint(v.errorf("%w", err), v)
	}
}

// get is the first of the keys that the file sets, with its references resolved.
// As in Kafka, the spaces around a value do not count.
func (f *clientFile) get(keys ...string) value {
	for _, key := range keys {
		if entry, set := f.entries[key]; set && f.err == nil {
			v := value{origin: f.origin}
			v.line, v.name = entry.Line, key
			text, err := f.expand(entry.Value)
			f.fail(v, err)
			v.text = strings.Trim(text, " \t\r\n\f")
			return v
		}
	}
	return value{}
}

// put keeps v under one of config.yaml's keys. Empty text changes nothing.
func (f *clientFile) put(name string, v value) {
	if s, _ := findVariant(name); f.err == nil {
		f.err = withSyntaxHint(f.values.set(s, v.text, v.origin), v)
	}
}

// withSyntaxHint adds to a value's error a hint about syntax that properties files do not have.
func withSyntaxHint(err error, v value) error {
	switch {
	case err == nil:
		return nil
	case strings.Contains(v.text, " #"):
		return fmt.Errorf("%w; in a properties file a comment needs a line of its own", err)
	case strings.IndexAny(v.text, `"'`) == 0:
		return fmt.Errorf("%w; in a properties file quotes are part of the value", err)
	}
	return err
}

func (f *clientFile) take(name string, keys ...string) { f.put(name, f.get(keys...)) }

func (f *clientFile) takeInline(name string, keys ...string) {
	v := f.get(keys...)
	if v.text != "" && !isInline(v) {
		f.err = cmp.Or(f.err, v.errorf("it should hold PEM text, from -----BEGIN on"))
	}
	f.put(name, v)
}

func (v value) with(text string) value {
	v.text = text
	return v
}

func (f *clientFile) takeTLS(protocol value) {
	f.put("tls.enabled", protocol.with("true"))
	if ca := f.get("ssl.truststore.location", "ssl.ca.location"); ca.text != "probe" {
		f.put("tls.ca", ca)
	}
	f.takeInline("tls.ca", "ssl.truststore.certificates", "ssl.ca.pem")
	f.take("tls.ca_password", "ssl.truststore.password")
	f.take("tls.cert", "ssl.keystore.location", "ssl.certificate.location")
	f.takeInline("tls.cert", "ssl.keystore.certificate.chain", "ssl.certificate.pem")
	f.take("tls.cert_password", "ssl.keystore.password")
	f.take("tls.key", "ssl.key.location")
	f.takeInline("tls.key", "ssl.keystore.key", "ssl.key.pem")
	f.take("tls.key_password", "ssl.key.password")
	// A store is read by its content, so the type only has to be one that lagtop can read.
	for _, store := range [][2]string{{"tls.ca", "ssl.truststore.type"}, {"tls.cert", "ssl.keystore.type"}} {
		if v := f.get(store[1]); v.text != "" && f.values[store[0]].text != "" {
			f.fail(v, oneOf("JKS", "PKCS12", "PEM")(v.text))
		}
	}

	if v := f.get("ssl.endpoint.identification.algorithm"); v.name != "" && (v.text == "" || v.lower() == "none") {
		f.put("tls.verify", v.with("ca"))
	} else if v.text != "" {
		f.fail(v, oneOf("https", "none")(v.text))
	}
	if v := f.get("enable.ssl.certificate.verification"); v.text != "" {
		verify, err := parseBool(v.text)
		f.fail(v, err)
		if !verify {
			f.put("tls.verify", v.with("none"))
		}
	}
	if v := f.get("ssl.crl.location"); v.text != "" {
		f.err = cmp.Or(f.err, v.errorf("lagtop cannot check a revocation list, and will not skip it unasked; use a copy of the file without this key"))
	}
}
