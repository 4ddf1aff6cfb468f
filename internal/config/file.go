package config

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"lagtop/model/diagnose"
)

// fileVersion is the only format of config.yaml so far. A file without a version is taken to be this one.
const fileVersion = "1"

// file is config.yaml. The zero file is an absent one.
type file struct {
	path string
	// top is the top level, which serves as a context without a name.
	top      section
	contexts []section
}

// section is a context, or the top level.
type section struct {
	name     string
	origin   origin
	values   values
	consumer map[string]string
	topics   map[string]Topic
	policy   diagnose.Policy
}

func (c *Config) readConfigFile(ctx context.Context) (file, error) {
	path := c.userPath("XDG_CONFIG_HOME", ".config", "lagtop/config.yaml")
	named, isNamed := merge(c.env, c.flags)["config"]
	if isNamed {
		path = named.path(c.getenv)
	}
	data, err := readText(ctx, path)
	switch {
	case err != nil && isNamed:
		return file{}, named.errorf("%w", err)
	case errors.Is(err, fs.ErrNotExist):
		return file{}, nil
	case err != nil:
		return file{}, err
	}
	return parseFile(path, data)
}

func parseFile(path string, data []byte) (file, error) {
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return file{}, err
	}
	f := file{path: path, top: section{values: values{}}}
	root := node{origin: origin{file: path, dir: dir}, Node: new(yaml.Node)}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	if err := decoder.Decode(root.Node); errors.Is(err, io.EOF) {
		return f, nil
	} else if err != nil {
		return file{}, root.errorf("%s", explainYAML(err))
	}
	if hasAnotherDocument(decoder) {
		return file{}, root.errorf("it should be one YAML document, but goes on after the first")
	}
	root.Node = root.Content[0]
	fields, err := root.fields()
	if err != nil {
		return file{}, err
	}
	for _, field := range fields {
		if field.key == "version" && field.Value != fileVersion {
			return file{}, field.errorf("this lagtop reads version %s of the file, not %q", fileVersion, excerpt(field.Value))
		}
	}
	for _, field := range fields {
		switch field.key {
		case "version":
		case "contexts":
			err = f.readContexts(field)
		default:
			err = f.top.read(field, field.key)
		}
		if err != nil {
			return file{}, err
		}
	}
	return f, nil
}

// hasAnotherDocument does not count the empty one after a final "---".
func hasAnotherDocument(decoder *yaml.Decoder) bool {
	var next yaml.Node
	if errors.Is(decoder.Decode(&next), io.EOF) {
		return false
	}
	return next.IsZero() || next.Content[0].Tag != "!!null"
}

// explainYAML explains the common mistakes, and keeps the one message that quotes the file, about an anchor, from doing so.
func explainYAML(err error) string {
	if strings.Contains(err.Error(), "anchor") {
		return "it is not valid YAML: a value starts with * or &; put it in quotes"
	}
	if where, found := strings.CutSuffix(err.Error(), "found character that cannot start any token"); found {
		return "it is not valid YAML: " + strings.TrimPrefix(where, "yaml: ") + "indent with spaces, not tabs, and put a value that starts with @, % or ` in quotes"
	}
	return "it is not valid YAML: " + strings.TrimPrefix(err.Error(), "yaml: ")
}

func (f *file) readContexts(n node) error {
	contexts, err := n.fields()
	if err != nil {
		return err
	}
	for _, context := range contexts {
		s := section{name: context.key, origin: context.origin, values: values{}}
		if s.name == "" {
			return context.errorf("a context needs a name")
		}
		if err := s.readAll(context, ""); err != nil {
			return err
		}
		f.contexts = append(f.contexts, s)
	}
	return nil
}

func (s *section) readAll(n node, prefix string) error {
	fields, err := n.fields()
	if err != nil {
		return err
	}
	for _, field := range fields {
		if err := s.read(field, prefix+field.key); err != nil {
			return err
		}
	}
	return nil
}

// read reads one field. name is its dotted path within the section.
func (s *section) read(n node, name string) (err error) {
	known := s.knownNames()
	switch variant, found := findVariant(name); {
	case name == "consumer":
		s.consumer, err = n.texts()
	case name == "topics":
		s.topics, err = readTopics(n)
	case name == "schema_registry" && n.Kind != yaml.MappingNode:
		err = s.read(n, registryURL)
	case name == "groups":
		s.policy, err = readPolicy(n)
	case found && slices.Contains(known, name):
		var text string
		if text, err = n.text(variant.shape); err == nil {
			err = s.values.set(variant, text, n.origin)
		}
	case slices.ContainsFunc(known, func(k string) bool { return strings.HasPrefix(k, name+".") }):
		if name == "tls" && n.Kind == yaml.ScalarNode {
			return s.read(n, "tls.enabled")
		}
		err = s.readAll(n, name+".")
	default:
		err = n.unknown(siblings(known, strings.TrimSuffix(name, n.key)))
	}
	return err
}

func (s *section) knownNames() []string {
	known := []string{"consumer", "groups", "topics"}
	if s.name == "" {
		known = append(known, "version", "context", "contexts")
	}
	for _, variant := range keyVariants() {
		if variant.scope != invocationScope {
			known = append(known, variant.String())
		}
	}
	return known
}

// siblings are the keys that may stand directly under a prefix.
func siblings(known []string, prefix string) []string {
	var names []string
	for _, name := range known {
		if rest, under := strings.CutPrefix(name, prefix); under {
			first, _, _ := strings.Cut(rest, ".")
			names = append(names, first)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// unknown is the error for a key that is not among the known ones.
func (n node) unknown(known []string) error {
	key := describeUnknown(n.key, known)
	n.name = strings.TrimSuffix(strings.TrimSuffix(n.name, n.key)+key.name, ".")
	if key.lacksSeparator && n.isNull() {
		return n.errorf("a colon and a space should follow the key")
	}
	if key.lacksSeparator {
		n.name += "..."
	}
	return n.errorf("unknown key%s", cmp.Or(key.hint, "; those known here are "+strings.Join(known, ", ")))
}
