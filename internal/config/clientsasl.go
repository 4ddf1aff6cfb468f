package config

import (
	"cmp"
	"net/url"
	"strings"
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
