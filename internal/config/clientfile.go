package config

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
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
	// err is the first fault. After it nothing more is taken.
	err error
}

// readClientFile returns the brokers even beside a fault in another key.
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
	if s, _ := findSpelling(name); f.err == nil {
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
		if f.fail(v, err); !verify {
			f.put("tls.verify", v.with("none"))
		}
	}
	if v := f.get("ssl.crl.location"); v.text != "" {
		f.err = cmp.Or(f.err, v.errorf("lagtop cannot check a revocation list, and will not skip it unasked; use a copy of the file without this key"))
	}
}

func (f *clientFile) takeSASL(protocol value) {
	mechanism := f.get("sasl.mechanism", "sasl.mechanisms")
	if mechanism.text == "" {
		mechanism = protocol.with("GSSAPI") // the default of both clients
	}
	if strings.HasPrefix(f.get("sasl.login.callback.handler.class").text, "software.amazon.msk.") {
		mechanism.text = mechanismIAM
	}
	f.put("sasl.mechanism", mechanism)
	f.take("sasl.username", "sasl.username")
	f.take("sasl.password", "sasl.password")
	f.take("sasl.kerberos.principal", "sasl.kerberos.principal")
	f.take("sasl.kerberos.keytab", "sasl.kerberos.keytab")
	f.takeJAAS(mechanism)
	f.take("sasl.kerberos.service_name", "sasl.kerberos.service.name")

	endpoint := f.get("sasl.oauthbearer.token.endpoint.url")
	if parsed, err := url.Parse(endpoint.text); err == nil && parsed.Scheme == "file" {
		f.put("sasl.oauth.token_file", endpoint.with(cmp.Or(parsed.Path, parsed.Opaque)))
	} else {
		f.put("sasl.oauth.token_url", endpoint)
	}
	f.take("sasl.oauth.client_id", "sasl.oauthbearer.client.credentials.client.id", "sasl.oauthbearer.client.id")
	f.take("sasl.oauth.client_secret", "sasl.oauthbearer.client.credentials.client.secret", "sasl.oauthbearer.client.secret")
	f.take("sasl.oauth.scope", "sasl.oauthbearer.scope")
	f.take("sasl.oauth.extensions", "sasl.oauthbearer.extensions")
	if ca := f.get("https.ca.location", "https.ca.pem"); ca.text != "probe" {
		f.put("sasl.oauth.ca", ca)
	}
	unsecured := f.get("sasl.oauthbearer.config")
	for option := range strings.FieldsSeq(unsecured.text) {
		if subject, found := strings.CutPrefix(option, "principal="); found {
			f.put("sasl.oauth.unsecured_subject", unsecured.with(subject))
		}
	}
}

// loginModule is the file's JAAS line, or else the JAAS file that Kafka's scripts would use.
func (f *clientFile) loginModule() (properties.Module, value) {
	if line := f.get("sasl.jaas.config"); line.text != "" {
		module, err := properties.JAASLine(line.text)
		f.fail(line, err)
		return module, line
	}
	path := javaProperty(f.getenv, "java.security.auth.login.config")
	if path == "" || f.origin.dir != "" || isLibrdkafka(slices.Collect(maps.Values(f.entries))) {
		return properties.Module{}, value{}
	}
	at := value{origin: origin{file: path, name: "named by KAFKA_OPTS"}}
	text, err := readText(f.ctx, path)
	f.fail(at, err)
	module, err := properties.JAASFile(string(text))
	f.fail(at, err)
	return module, at
}

func (f *clientFile) takeJAAS(mechanism value) {
	module, at := f.loginModule()
	option := func(names ...string) value {
		for _, name := range names {
			if text, set := module.Options[name]; set {
				v := at.with(text)
				v.name += ": " + name
				return v
			}
		}
		return value{}
	}
	if v := option("tokenauth"); v.lower() == "true" {
		f.err = cmp.Or(f.err, v.errorf("lagtop cannot log in with a delegation token"))
	}
	if _, hasUser := module.Options["username"]; hasUser && mechanism.name == "security.protocol" {
		f.err = cmp.Or(f.err, at.errorf("a user name and password need sasl.mechanism too: PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512"))
	}
	// The options that start with "oauth." are Strimzi's.
	for _, names := range [][]string{
		{"sasl.username", "username"},
		{"sasl.password", "password"},
		{"sasl.oauth.token", "oauth.access.token"},
		{"sasl.oauth.token_file", "oauth.access.token.location"},
		{"sasl.oauth.token_url", "oauth.token.endpoint.uri"},
		{"sasl.oauth.client_id", "clientId", "oauth.client.id"},
		{"sasl.oauth.client_secret", "clientSecret", "oauth.client.secret"},
		{"sasl.oauth.scope", "scope", "oauth.scope"},
		{"sasl.oauth.ca", "ssl.truststore.location", "ssl.truststore.certificates", "oauth.ssl.truststore.location"},
		{"sasl.oauth.ca_password", "ssl.truststore.password", "oauth.ssl.truststore.password"},
		{"sasl.oauth.unsecured_subject", "unsecuredLoginStringClaim_sub"},
		{"sasl.kerberos.service_name", "serviceName"},
		{"sasl.kerberos.principal", "principal"},
		{"sasl.kerberos.ticket_cache", "ticketCache"},
		{"sasl.aws.profile", "awsProfileName"},
		{"sasl.aws.role_arn", "awsRoleArn"},
	} {
		f.put(names[0], option(names[1:]...))
	}
	if option("useKeyTab").lower() == "true" {
		f.put("sasl.kerberos.keytab", option("keyTab"))
	}
	var extensions []string
	for name, text := range module.Options {
		if name, found := strings.CutPrefix(name, "extension_"); found {
			extensions = append(extensions, name+"="+text)
		}
	}
	f.put("sasl.oauth.extensions", at.with(strings.Join(extensions, ",")))
}
