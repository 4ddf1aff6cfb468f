package config

import (
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"lagtop/kafka/conn"
)

func readExample(t testing.TB) []byte {
	data, err := os.ReadFile("../../config.example.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestTheExampleIsTheDefaults(t *testing.T) {
	example := readExample(t)
	got, want := newHost(t, string(example)), newHost(t, "")
	settings, bare := got.settings("state-dir=/state"), want.settings("state-dir=/state")
	// The resolver holds where each value was written, which differs.
	settings.resolver, bare.resolver = resolver{}, resolver{}
	bare.File = settings.File
	if !reflect.DeepEqual(settings, bare) {
		t.Errorf("the example gives\n%+v\nand no file gives\n%+v", settings, bare)
	}

	var document map[string]any
	if err := yaml.Unmarshal(example, &document); err != nil {
		t.Fatal(err)
	}
	for _, k := range keys() {
		var at any = document
		shown := false
		for part := range strings.SplitSeq(k.name, ".") {
			mapping, _ := at.(map[string]any)
			at, shown = mapping[part]
		}
		// An explicit bootstrap_server would tie the top level's credentials to it.
		if text, _ := at.(string); k.name != "config" && !shown || k.name != "bootstrap_server" && text != k.fallback {
			t.Errorf("the example should show %s with its default %q", k.name, k.fallback)
		}
	}
}

func TestWhatTheExampleCommentsOutIsValid(t *testing.T) {
	f, err := parseFile("config.yaml", regexp.MustCompile(`(?m)^( +)# `).ReplaceAll(readExample(t), []byte("$1")))
	if err != nil || len(f.contexts) != 2 || len(f.top.policy) != 3 {
		t.Errorf("got %d contexts and %d limits: %v", len(f.contexts), len(f.top.policy), err)
	}
}

func TestAFaultInTheFileNamesItsLineAndKey(t *testing.T) {
	h := newHost(t, "")
	for text, want := range map[string]string{
		"intervall: 2s": `c.yaml:1: intervall: unknown key; did you mean "interval"?`,
		"contexts:\n  prod:\n    sasl:\n      pasword: hunter": `c.yaml:4: contexts.prod.sasl.pasword: unknown key; did you mean "password"`,
		"interval: 2":                                        `c.yaml:1: interval: "2" is not a length of time`,
		"interval: 1ms":                                      "too short",
		"read_only: maybe":                                   `c.yaml:1: read_only: "maybe" is neither true nor false`,
		"timeout: [1s]":                                      "c.yaml:1: timeout: it should be one value",
		"timeout: 1s\ntimeout: 2s":                           "c.yaml:2: timeout: it is already set on line 1",
		"contexts: [prod]":                                   "c.yaml:1: contexts: it should hold lines",
		"version: 2\nnew_key: 1":                             "reads version 1",
		"color: pink":                                        "is not one of red,",
		"context: prod":                                      `c.yaml:1: context: there is no context "prod"`,
		"bootstrap_server: a:b":                              `"a:b" is not host:port`,
		"proxy: http://me:hunter@a":                          "c.yaml:1: proxy: it should read socks5://",
		"groups:\n  - match: a\n    max_lag: lots":           "c.yaml:3: groups.max_lag:",
		"tls:\n  ca: ~/absent.pem":                           "c.yaml:2: tls.ca: cannot read " + h.home + "/absent.pem: no such file",
		"tls:\n  ca: ca.p12\n  ca_password: hunter":          "c.yaml:3: tls.ca_password: wrong password for " + h.home + "/ca.p12",
		"sasl:\n  password: hunter\n  password_file: f":      "sasl.password is set too",
		"sasl:\n  password: *hunter":                         "put it in quotes",
		"sasl:\n  password: !hunter":                         "in quotes",
		"sasl:\n  password: {hunter}":                        "it should be one value",
		"sasl: {password:hunter}":                            "a colon and a space",
		"sasl:\n  mechanism: PLAIN\n    password=hunter":     "c.yaml:2: sasl.mechanism: its value runs on",
		"sasl:\n\tpassword: hunter":                          "not valid YAML: line 2: indent with spaces",
		"interval: 1s\n---\nread_only: true":                 "one YAML document",
		"context: a\ncontexts:\n  a:\n    read_only: true\n": "c.yaml:3: contexts.a: it names no brokers",
	} {
		h.write("c.yaml", text)
		h.refuses(want, "config=c.yaml")
	}
	h.refuses("--config: cannot read absent.yaml", "config=absent.yaml")
	h.write("big.yaml", strings.Repeat("#", maxFileBytes+1))
	h.refuses("over the limit of 4 MB", "config=big.yaml")
}

func TestAFileAsPeopleWriteIt(t *testing.T) {
	h := newHost(t, "\ufeff---\r\ncontexts:\r\n  a: &a\r\n    bootstrap_server: [SSL://k1, 'k2:1']\r\n    read_only: Yes\r\n    tls: on\r\n"+
		"    sasl: {mechanism: plain, username: 007, password: 1e3}\r\n  b:\r\n    <<: *a\r\n    interval: 5s\r\n")
	s := h.settings("context=b")
	c := s.Connection
	if !slices.Equal(c.Bootstrap, []string{"k1:9092", "k2:1"}) || !c.ReadOnly || c.TLS == nil || s.Interval != 5*time.Second ||
		c.Login != (conn.Password{Method: "PLAIN", User: "007", Secret: "1e3"}) {
		t.Errorf("got %+v", s)
	}
}

// FuzzFile holds that no file crashes, and that each fault names the file.
func FuzzFile(f *testing.F) {
	f.Add(readExample(f))
	f.Add([]byte("contexts: &a\n  b: {<<: *a, address_map: {a: b}}\ngroups: [{match: a, mute: true}]\n---\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := parseFile("c.yaml", data); err != nil && !strings.HasPrefix(err.Error(), "c.yaml") {
			t.Error(err)
		}
	})
}
