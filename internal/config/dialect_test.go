package config

import (
	"os"
	"strings"
	"testing"

	"lagtop/kafka/conn"
)

func TestAnotherToolsYAMLIsRefusedAsWhatItIs(t *testing.T) {
	files := map[string]string{}
	for _, tool := range []string{"kaf", "kafkactl", "rpk"} {
		text, err := os.ReadFile("testdata/" + tool + ".yaml")
		if err != nil {
			t.Fatal(err)
		}
		files[tool] = strings.ReplaceAll(string(text), "example-secret", `hunter\u`)
	}
	h := newHost(t, "")
	for tool, text := range files {
		for _, saved := range []string{text, "\ufeff# mine\r\n---\r\n" + strings.ReplaceAll(text, "\n", "\r\n")} {
			h.write("c.properties", saved)
			h.refuses("c.properties: it is "+tool+"'s YAML, not a Java or librdkafka properties file", withFile)
		}
	}
}

func TestAFileThatIsNoClientsIsRefused(t *testing.T) {
	h := newHost(t, "")
	const none = "c.properties: it has no setting that lagtop recognises"
	for text, want := range map[string]string{
		"spring:\n  kafka:\n    ssl: {}\n    properties:\n      sasl.mechanism: PLAIN": "it is YAML, not",
		"bootstrap_server: a:1":                            "lagtop's own YAML",
		"contexts:\n  a:\n    sasl: {password: hunter}":    "give it with --config",
		"clusters:\n\t- name: a\n\t  password: hunter":     none,
		"{\n  \"security.protocol\": \"SSL\"\n}":           none,
		"spring.kafka.security.protocol=SSL":               none,
		"KAFKA_PASSWORD=hunter":                            none,
		`KafkaClient { a.B required password="hunter"; };`: none,
		"hunter":                    none,
		"# security.protocol=SSL\n": none,
		"":                          none,
	} {
		h.write("c.properties", text)
		h.refuses(want, withFile)
	}
	h.refuses("ca.pem: it has no setting", "command-config=ca.pem")
}

func TestPropertiesThatAreAlsoYAMLAreRead(t *testing.T) {
	h := newHost(t, "")
	const login = "security.protocol: SASL_SSL\nsasl.mechanism: PLAIN\nsasl.jaas.config: a.B required \\\n  username=\"ops\" password=\"p\";\n"
	for _, text := range []string{
		login,
		login + "tags: [a, b]\nbootstrap.servers.standby:",
		"ssl.endpoint.identification.algorithm:\n  " + strings.ReplaceAll(login, "\n", "\n  "),
	} {
		h.write("c.properties", text)
		if got := h.settings(withFile).Connection; got.TLS == nil || got.Login != (conn.Password{Method: "PLAIN", User: "ops", Secret: "p"}) {
			t.Errorf("%s\ngave %+v", text, got)
		}
	}
	for _, text := range []string{"request.timeout.ms: 60000", "schema.registry.url=http://a"} {
		h.write("c.properties", text)
		h.settings(withFile)
	}
}
