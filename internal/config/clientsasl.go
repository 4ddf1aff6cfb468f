package config

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	"lagtop/internal/config/properties"
)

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
