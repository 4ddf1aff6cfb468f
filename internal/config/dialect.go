package config

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"lagtop/internal/config/properties"
)

const wantedFile = "a Java or librdkafka properties file"

// parseClientFile reads a properties file in its own dialect. Nearly any text is
// valid as Java properties, and would mean plaintext with no login, so other kinds of file are refused.
func parseClientFile(data []byte) ([]properties.Entry, error) {
	if bytes.ContainsRune(data, 0) {
		return nil, errors.New("it is not a properties file, or not text")
	}
	if err := refuseYAML(data); err != nil {
		return nil, err
	}
	entries := properties.Librdkafka(data)
	if !isLibrdkafka(entries) {
		var err error
		if entries, err = properties.Java(data); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

// isLibrdkafka tells the dialects apart by their keys. It matters because only Java's has escapes.
func isLibrdkafka(entries []properties.Entry) bool {
	has := func(keys string) bool {
		list := strings.Fields(keys)
		return slices.ContainsFunc(entries, func(e properties.Entry) bool { return slices.Contains(list, e.Key) })
	}
	return has(librdkafkaKeys) && !has(javaKeys)
}

// refuseYAML refuses a file that nests settings. Lines of "key: value" alone are also Java properties.
func refuseYAML(data []byte) error {
	var document yaml.Node
	if yaml.Unmarshal(data, &document) != nil || len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return nil
	}
	var keys []string
	nests := false
	for pair := range slices.Chunk(document.Content[0].Content, 2) {
		name, content := pair[0].Value, pair[1]
		// Every Kafka key that is not a single word has a dot, and Java ignores the indentation under it.
		isSection := len(content.Content) > 0 && content.Style != yaml.FlowStyle && !strings.Contains(name, ".")
		keys, nests = append(keys, name), nests || isSection
	}
	if own, err := parseFile("", data); err == nil && len(own.top.values)+len(own.contexts) > 0 {
		return fmt.Errorf("it is lagtop's own YAML, not %s; give it with --config", wantedFile)
	}
	if !nests {
		return nil
	}
	return fmt.Errorf("it is %s, not %s; write its brokers, TLS and SASL settings as one, or in lagtop's config.yaml", yamlKind(keys), wantedFile)
}

// yamlKind names the tool whose configuration has these top-level keys.
func yamlKind(keys []string) string {
	has := func(names ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(names, key) })
	}
	switch {
	case has("apiVersion"): // Kubernetes has clusters and contexts too
		return "YAML"
	case has("current-cluster", "clusters"):
		return "kaf's YAML"
	case has("current-context", "contexts"):
		return "kafkactl's YAML"
	case has("current_profile", "profiles", "rpk"):
		return "rpk's YAML"
	}
	return "YAML"
}

var errNoSettings = fmt.Errorf("it has no setting that lagtop recognises; it should be %s, with lines such as security.protocol=PLAINTEXT", wantedFile)

// isClientKey reports whether a key shows that a file is a Kafka client's.
func isClientKey(key string) bool {
	isRegistryKey := slices.ContainsFunc([]string{"schema.registry.", "basic.auth.", "bearer.auth."}, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
	return isRegistryKey || slices.Contains(connectionKeys(), key) || slices.Contains(strings.Fields(otherClientKeys), key)
}

// checkKey refuses an unknown key that was meant to say how to connect. An application's own keys pass.
func checkKey(entry properties.Entry, at origin) error {
	known, lower := connectionKeys(), strings.ToLower(entry.Key)
	if slices.Contains(known, entry.Key) {
		return nil
	}
	unknown := describeUnknown(entry.Key, known)
	isSecurityKey := strings.HasPrefix(lower, "ssl.") || strings.HasPrefix(lower, "sasl.")
	holdsItsValue := unknown.lacksSeparator && entry.Value == "" && !strings.HasPrefix(lower, unknown.name+".")
	if !isSecurityKey && !holdsItsValue && !slices.Contains(known, lower) {
		return nil
	}
	at.line, at.name = entry.Line, unknown.name
	if holdsItsValue || unknown.lacksSeparator && unknown.hint == "" {
		return at.errorf("unknown key; an equals sign should follow it")
	}
	if unknown.lacksSeparator {
		at.name += "..."
	}
	return at.errorf("unknown key%s", unknown.hint)
}
