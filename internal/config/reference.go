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

// reference matches ${provider:key} and ${provider:path:key}. It holds no quote, so one that
// lacks its brace does not take in the next option of a JAAS line.
var reference = regexp.MustCompile(`\$\{([^}:]+):(?:([^}:"]*):)?([^}"]*)\}`)

// expand resolves the references of Kafka's three config providers, under their
// usual names or those that config.providers gives them. Other text stays as it is.
func (f *clientFile) expand(text string) (_ string, first error) {
	expanded := reference.ReplaceAllStringFunc(text, func(whole string) string {
		parts := reference.FindStringSubmatch(whole)
		resolved, err := f.lookUp(parts[1], parts[2], parts[3], whole)
		first = cmp.Or(first, err)
		return resolved
	})
	return expanded, first
}

func (f *clientFile) lookUp(provider, location, key, whole string) (string, error) {
	path := value{origin: f.origin, text: location}.path(f.getenv)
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
		if location != "" { // key is then a default, as in ${env:NAME:-DEFAULT}
			return "", fmt.Errorf("a reference to a variable should read ${%s:NAME}, with no default", provider)
		}
		return "", fmt.Errorf("it refers to the variable %s, which is not set", key)
	case "DirectoryConfigProvider":
		data, err := readText(f.ctx, filepath.Join(path, key))
		return string(data), err
	case "FileConfigProvider":
		if location == "" {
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
