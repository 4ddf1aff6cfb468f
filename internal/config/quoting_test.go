package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestASecretInTheWrongPlaceOfAPropertiesFileIsNotQuoted(t *testing.T) {
	h := newHost(t, "")
	const sasl = "security.protocol=SASL_SSL\nsasl.mechanism=PLAIN\n"
	for text, want := range map[string]string{
		sasl + "sasl.passwordhunter":                                         ":3: sasl.password: unknown key; an equals sign should follow it",
		sasl + "sasl.passwordhunter=2":                                       ":3: sasl.password: unknown key",
		sasl + `sasl.passwordhunter\2`:                                       ":3: sasl.password: unknown key",
		sasl + "sasl.paswordhunter":                                          ":3: unknown key",
		sasl + "SSL.Key.Password-hunter":                                     ":3: ssl.key.password: unknown key",
		sasl + "sasl.hunter":                                                 ":3: unknown key",
		sasl + `sasl.jaas.configa.B required password="hunter";`:             ":3: sasl.jaas.config",
		"security.protocolSSL\nssl.key.password=hunter":                      ":1: security.protocol: unknown key; an equals sign",
		sasl + "sasl.username=ops sasl.passwordhunter":                       ":3: sasl.username: its value runs on",
		"security.protocol=SSL\\\nssl.key.passwordhunter":                    `:1: security.protocol: "SSLssl.key.password..." is not`,
		"bootstrap.servers=a\\\nssl.key.passwordhunter":                      ":1: bootstrap.servers: its value runs on",
		"bootstrap.servers=ops:hunter,2@a:1":                                 "takes no user name or password",
		sasl + "ssl.keystore.location=C:\\\nssl.key.password=hunter":         ":3: ssl.keystore.location: its value runs on",
		sasl + `sasl.jaas.config=a.B required username="o password=hunter";`: ":3: sasl.jaas.config: username: its value runs on",
		plainJAAS + `"${env:UNSET:-hunter}";`:                                "with no default",
		sasl + "sasl.oauthbearer.token.endpoint.url=http://hunter:1/2@a":     "it should be an https://",
	} {
		h.write("c.properties", text)
		h.refuses(want, withFile)
	}
}

func TestASecretInTheWrongPlaceOfTheConfigFileIsNotQuoted(t *testing.T) {
	h := newHost(t, "")
	for text, want := range map[string]string{
		"sasl: {passwordhunter}":                      ":1: sasl.password: a colon and a space",
		"sasl:\n  passwordhunter: 2":                  ":2: sasl.password...: unknown key",
		"sasl:\n  hunter:":                            ":2: sasl: unknown key; those known here are",
		"hunter: 2":                                   "c.yaml:1: unknown key",
		"tls:\n  key_passwordhunter":                  `"key_password..." is neither`,
		"tls:\n  key_password:hunter":                 `"key_password..." is neither`,
		"tls:\n  ca: ca.pem\n    ca_password:hunter":  ":2: tls.ca: its value runs on",
		"sasl:\n  username: ops\n    password hunter": ":2: sasl.username: its value runs on",
		"bootstrap_server: a:1\n  passwordhunter":     ":1: bootstrap_server: its value runs on",
		"address_map: {'ops:hunter@a:1': b}":          "give a port for both ...@a:1",
		"topics:\n  a: {passwordhunter}":              ":2: topics.a: unknown key",
	} {
		h.write("c.yaml", text)
		h.refuses(want, "config=c.yaml")
	}
}

// Every line of each file in turn loses its separator, or joins the line before it.
func TestNoSingleSlipShowsASecret(t *testing.T) {
	h := newHost(t, "")
	for flag, c := range map[string]struct{ text, separator, joint string }{
		"command-config=file": {"security.protocol=SASL_SSL\nsasl.password=hunter\nsasl.username=ops\nssl.key.password=hunter\nsasl.mechanism=PLAIN\n" +
			"basic.auth.user.info=a:hunter\nssl.truststore.location=ca.jks\nsasl.oauthbearer.client.secret=hunter\nbootstrap.servers=a\nbearer.auth.token=hunter", "=", "\\\n"},
		"config=file": {"sasl:\n  mechanism: PLAIN\n  username: ops\n  password: hunter\n  oauth:\n    client_id: a\n    client_secret: hunter\n" +
			"tls:\n  ca: ~/ca.pem\n  key_password: hunter", ": ", "\n  "},
	} {
		lines := strings.Split(c.text, "\n")
		for i := 1; i < len(lines); i++ {
			before, rest := strings.Join(lines[:i], "\n"), strings.Join(lines[i:], "\n")
			for _, text := range []string{before + "\n" + strings.Replace(rest, c.separator, "", 1), before + c.joint + rest} {
				h.write("file", text)
				s, err := h.try(flag)
				if shown := fmt.Sprint(err, s.Name); strings.Contains(shown, "hunter") {
					t.Errorf("%s\nshows %s", text, shown)
				}
			}
		}
	}
}

func TestOrdinaryNamesAreNotTakenForSecrets(t *testing.T) {
	h := newHost(t, "bootstrap_server: [secret-1, kafka.password-manager.example]\nstate_dir: /My passwords/state\nclient_id: token\n"+
		"sasl: {mechanism: PLAIN, username: password-reset, password: a password=b}")
	h.settings()
}
