package config

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// origin is where a value was written.
type origin struct {
	file string
	line int
	// name is the flag, the variable or the key, as the user knows it.
	name string
	// dir is where relative paths start and commands run; empty for the current directory.
	dir string
}

func (o origin) isFlag() bool { return o.file == "" && strings.HasPrefix(o.name, "--") }

func (o origin) String() string {
	parts := []string{o.file, o.name}
	if o.line > 0 {
		parts[0] = fmt.Sprintf("%s:%d", o.file, o.line)
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}

func (o origin) errorf(format string, args ...any) error {
	return &Error{origin: o, err: fmt.Errorf(format, args...)}
}

// value is one setting from one source. Its text is never empty, and has passed its key's check.
type value struct {
	origin
	text  string
	form  form
	scope scope
}

func (v value) lower() string { return strings.ToLower(v.text) }

// path is the text as a file's name.
func (v value) path(getenv func(string) string) string {
	if rest, atHome := strings.CutPrefix(v.text, "~/"); atHome {
		return filepath.Join("/", getenv("HOME"), rest)
	}
	if filepath.IsAbs(v.text) || v.dir == "" {
		return v.text
	}
	return filepath.Join(v.dir, v.text)
}

// values are the settings of one source, or of several merged, by key.
type values map[string]value

func (v values) has(name string) bool { return v[name].text != "" }

// set checks and keeps a value. Empty text leaves the key unset.
func (v values) set(s keyVariant, text string, at origin) error {
	if text == "" {
		return nil
	}
	if earlier, twice := v[s.name]; twice && earlier.form != s.form {
		return at.errorf("%s is set too; keep one", earlier.name)
	}
	if at.file != "" && s.runsIntoSecret(text) {
		return at.errorf("its value runs on into a secret's setting; check the indentation, the quotes and the line ends")
	}
	if s.check != nil {
		if err := s.check(text); err != nil {
			return at.errorf("%w", err)
		}
	}
	v[s.name] = value{origin: at, text: text, form: s.form, scope: s.scope}
	return nil
}

// get parses a value, which cannot fail once it is set. An unset key gives the zero T.
func get[T any](v values, name string, parse func(string) (T, error)) (parsed T) {
	if given, ok := v[name]; ok {
		parsed, _ = parse(given.text)
	}
	return parsed
}

// merge lays each source over those before it.
func merge(sources ...values) values {
	merged := values{}
	for _, source := range sources {
		maps.Copy(merged, source)
	}
	return merged
}

func (v values) without(drop func(name string, v value) bool) values {
	kept := merge(v)
	maps.DeleteFunc(kept, drop)
	return kept
}

// general is the values that hold for any cluster.
func (v values) general() values {
	return v.without(func(_ string, v value) bool { return v.scope != globalScope })
}

// origins says where each value came from, and not what it is.
func (v values) origins() []string {
	var origins []string
	for _, name := range slices.Sorted(maps.Keys(v)) {
		origins = append(origins, v[name].String())
	}
	return origins
}
