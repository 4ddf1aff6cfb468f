package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lagtop/internal/testkit/sectest"
)

// host is a home directory with the test stores in it, and an environment.
type host struct {
	t    testing.TB
	home string
	env  map[string]string
	ask  Prompt
}

// newHost also makes the home directory the current one. yaml is the user's config file, if not empty.
func newHost(t testing.TB, yaml string) *host {
	h := &host{t: t, home: t.TempDir()}
	h.env = map[string]string{"HOME": h.home}
	t.Chdir(h.home)
	if err := sectest.CopyStores(h.home); err != nil {
		t.Fatal(err)
	}
	if yaml != "" {
		h.write(".config/lagtop/config.yaml", yaml)
	}
	return h
}

func (h *host) write(name, content string) {
	path := filepath.Join(h.home, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		h.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		h.t.Fatal(err)
	}
}

// load takes each flag as "name=value".
func (h *host) load(flags ...string) (*Config, error) {
	given := map[string]string{}
	for _, flag := range flags {
		name, text, _ := strings.Cut(flag, "=")
		given[name] = text
	}
	return Load(h.t.Context(), given, func(name string) string { return h.env[name] })
}

func (h *host) try(flags ...string) (Settings, error) {
	c, err := h.load(flags...)
	if err != nil {
		return Settings{}, err
	}
	return c.Settings(h.t.Context(), h.ask)
}

func (h *host) settings(flags ...string) Settings {
	h.t.Helper()
	settings, err := h.try(flags...)
	if err != nil {
		h.t.Fatal(err)
	}
	return settings
}

// refuses fails the test unless the error is one line that holds want, and not the secret of these tests.
func (h *host) refuses(want string, flags ...string) {
	h.t.Helper()
	_, err := h.try(flags...)
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter") || strings.Contains(err.Error(), "\n") {
		h.t.Errorf("got  %v\nwant %s", err, want)
	}
}
