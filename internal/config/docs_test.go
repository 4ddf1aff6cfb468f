package config

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestTheExamplesInTheDocsAreRead(t *testing.T) {
	page, err := os.ReadFile("../../docs/connecting.md")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "secrets.properties"), []byte("password=hunter"), 0o600); err != nil {
		t.Fatal(err)
	}
	examples := regexp.MustCompile("(?s)```(properties|yaml)\n(.*?)```").FindAllStringSubmatch(strings.ReplaceAll(string(page), "/etc/kafka", dir), -1)
	if len(examples) == 0 {
		t.Fatal("there are no examples")
	}
	for _, example := range examples {
		kind, text := example[1], []byte(example[2])
		if kind == "yaml" {
			if f, err := parseFile("config.yaml", text); err != nil || len(f.contexts) == 0 {
				t.Errorf("%s: %v", text, err)
			}
			continue
		}
		read, err := readClientFile(t.Context(), text, origin{file: "client.properties"}, func(string) string { return "hunter" })
		if err != nil || read["sasl.mechanism"].text == "" && read["tls.cert"].text == "" {
			t.Errorf("%s: no login was read: %v", text, err)
		}
	}
}
