package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"lagtop/internal/config/properties"
)

// reference matches ${provider:key} and ${provider:path:key}.
var reference = regexp.MustCompile(`\$\{([^}:]+):(?:([^}:]*):)?([^}]*)\}`)

// expand resolves the references of Kafka's three config providers, under their
// usual names or those that config.providers gives them. Other text stays as it is.
func (f *clientFile) expand(text string) (_ string, first error) {
	expanded := reference.ReplaceAllStringFunc(text, func(whole string) string {
		parts := reference.FindStringSubmatch(whole)
		resolved, err := f.lookUp(parts[1], value{origin: f.origin, text: parts[2]}.path(f.getenv), parts[3], whole)
		first = cmp.Or(first, err)
		return resolved
	})
	return expanded, first
}

func (f *clientFile) lookUp(provider, path, key, whole string) (string, error) {
	class := strings.TrimSpace(f.entries["config.providers."+provider+".class"].Value)
	class = cmp.Or(class[strings.LastIndex(class, ".")+1:],
		map[string]string{"env": "EnvVarConfigProvider", "file": "FileConfigProvider", "directory": "DirectoryConfigProvider"}[provider])
	switch class {
	case "":
		return whole, nil
	case "EnvVarConfigProvider":
		if text := f.getenv(key); text != "" {
			return text, nil
		}
		return "", fmt.Errorf("it refers to the variable %s, which is not set", key)
	case "DirectoryConfigProvider":
		data, err := readText(f.ctx, filepath.Join(path, key))
		return string(data), err
	case "FileConfigProvider":
		if path == "" {
			return "", fmt.Errorf("a reference to a file should read ${%s:PATH:KEY}", provider)
		}
		data, err := readText(f.ctx, path)
		if err != nil {
			return "", err
		}
		entries, err := properties.JavaUTF8(data)
		if err != nil {
			return "", fmt.Errorf("%s: %w", path, err)
		}
		for _, entry := range slices.Backward(entries) {
			if entry.Key == key {
				return entry.Value, nil
			}
		}
		return "", fmt.Errorf("it refers to the key %s, which %s does not have", key, path)
	}
	return "", fmt.Errorf("it refers to the provider %s, a Java class that lagtop cannot run; use ${env:NAME} or ${file:PATH:KEY}", provider)
}
