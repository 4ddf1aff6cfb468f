// Package config resolves flags, the environment and files into one value.
//
// Every source is first reduced to the same thing: values under the keys of
// config.yaml, each remembering where it was written, so that any error can name
// the file, the line and the key as the user wrote it. A flag beats the
// environment, which beats the file, with two exceptions: read-only from any
// source wins, and a context's credentials go only to that context's brokers.
//
// No error quotes a secret, or text that could hold one.
package config

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"lagtop/kafka/conn"
	"lagtop/model/diagnose"
)

// Settings is everything that the user chose for one cluster.
type Settings struct {
	// Name is what the cluster is called on screen: its context, or its first bootstrap address.
	Name string
	// Context is the name of the context in effect, if any.
	Context string
	// Color is one of the terminal's eight colours by name, or empty.
	Color      string
	Connection conn.Settings
	Interval   time.Duration
	// StateDir is empty only for a user with no home directory.
	StateDir string
	Policy   diagnose.Policy
	// Consumer has Kafka's consumer settings as they were written in File, unchecked.
	Consumer map[string]string
	// File is the config file that was read, if any.
	File string
	// Topics has the formats of those topics that File names.
	Topics map[string]Topic
	// Warnings are sentences about settings that were given and have no effect.
	Warnings []string

	resolver        resolver
	secretVariables []string
}

// Config is what was given, before a cluster is chosen from it.
type Config struct {
	getenv     func(string) string
	flags, env values
	file       file
	log        *slog.Logger
	// referenced has the names of the variables that properties files have read.
	referenced sync.Map
}

// Load reads the environment and the config file. flags has the text of those
// [Flags] that were given, by name. It runs nothing and asks nothing.
func Load(ctx context.Context, flags map[string]string, getenv func(string) string) (*Config, error) {
	c, err := LoadWithoutFile(flags, getenv)
	if err != nil {
		return nil, err
	}
	c.file, err = c.readConfigFile(ctx)
	if err != nil {
		return nil, err
	}
	return c, nil
}

// LoadWithoutFile is [Load] for a command that has no use for the user's clusters.
func LoadWithoutFile(flags map[string]string, getenv func(string) string) (*Config, error) {
	c := &Config{getenv: getenv, flags: values{}, env: values{}}
	for _, s := range keyVariants() {
		if text, given := flags[s.flag()]; given && s.help != "" {
			if text == "" {
				return nil, origin{name: "--" + s.flag()}.errorf("it is empty")
			}
			if err := c.flags.set(s, text, origin{name: "--" + s.flag()}); err != nil {
				return nil, err
			}
		}
		if err := c.env.set(s, getenv(s.variable()), origin{name: s.variable()}); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// Settings resolves the cluster that the flags, the environment and the file
// choose. It reads stores and secrets, and may ask for a password.
func (c *Config) Settings(ctx context.Context, ask Prompt) (Settings, error) {
	chosen, err := c.choose(ctx)
	if err != nil {
		return Settings{}, err
	}
	return c.resolve(ctx, chosen, ask)
}

// Switch resolves another context. How the first cluster was reached, by flag
// or environment, does not carry over.
func (c *Config) Switch(ctx context.Context, name string, ask Prompt) (Settings, error) {
	chosen, err := c.chooseFromFile(ctx, name)
	if err != nil {
		return Settings{}, err
	}
	return c.resolve(ctx, chosen, ask)
}

// Local is the settings for lagtop's embedded cluster, at those addresses.
func (c *Config) Local(name string, bootstrap []string) (Settings, error) {
	settings, err := c.general(choice{values: merge(c.env.general(), c.flags.general())})
	settings.Name, settings.Connection.Bootstrap = name, bootstrap
	return settings, err
}

func (c *Config) resolve(ctx context.Context, chosen choice, ask Prompt) (Settings, error) {
	settings, err := c.general(chosen)
	if err != nil {
		return Settings{}, err
	}
	v, connection := chosen.values, &settings.Connection
	connection.Bootstrap, connection.Advice = chosen.brokers, chosen.advice
	connection.Proxy, connection.AddressMap = get(v, "proxy", parseProxy), get(v, "address_map", parseAddressMap)
	connection.Release = get(v, "kafka_version", conn.ParseRelease)
	r := resolver{values: v, getenv: c.getenv, ask: ask}
	settings.resolver, settings.secretVariables = r, c.secretVariables(v)
	settings.Warnings = v.warnings()
	connection.TLS, err = r.tls(ctx)
	if err != nil {
		return Settings{}, err
	}
	connection.Login, err = r.login(ctx, chosen.brokers)
	if err != nil {
		return Settings{Warnings: settings.Warnings}, err // which may be why
	}
	settings.Name, settings.Color = chosen.brokers[0], v["color"].lower()
	if chosen.section.name != "" {
		settings.Name, settings.Context = chosen.section.name, chosen.section.name
	}
	if c.log != nil {
		c.log.Debug("resolved", "cluster", settings.Name, "bootstrap", chosen.brokers, "from", v.origins())
	}
	return settings, nil
}

// general resolves what does not depend on how the cluster is reached.
func (c *Config) general(chosen choice) (Settings, error) {
	v := merge(defaults(), chosen.values)
	settings := Settings{
		Connection: conn.Settings{
			ClientID: v["client_id"].text,
			Timeout:  get(v, "timeout", parseDuration),
			ReadOnly: chosen.readOnly || anyReadOnly(c.flags, c.env, c.file.top.values, chosen.section.values),
		},
		Interval: get(v, "interval", parseInterval),
		StateDir: c.userPath("XDG_STATE_HOME", ".local/state", "lagtop"),
		Policy:   slices.Concat(chosen.section.policy, c.file.top.policy),
		Consumer: map[string]string{},
		File:     c.file.path,
		Topics:   map[string]Topic{},
	}
	maps.Copy(settings.Topics, c.file.top.topics)
	maps.Copy(settings.Topics, chosen.section.topics)
	maps.Copy(settings.Consumer, c.file.top.consumer)
	maps.Copy(settings.Consumer, chosen.section.consumer)
	if dir, given := v["state_dir"]; given {
		settings.StateDir = dir.path(c.getenv)
	}
	if path, given := v["log_file"]; given && c.log == nil {
		file, err := os.OpenFile(path.path(c.getenv), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600) // open until the process ends
		if err != nil {
			return Settings{}, path.errorf("%w", err)
		}
		c.log = slog.New(slog.NewTextHandler(file, &slog.HandlerOptions{Level: slog.LevelDebug}))
	}
	settings.Connection.Log = c.log
	return settings, nil
}

func anyReadOnly(sources ...values) bool {
	for _, v := range sources {
		if get(v, "read_only", parseBool) {
			return true
		}
	}
	return false
}

// userPath is name in one of the user's XDG directories, or empty. It is never relative to the current directory.
func (c *Config) userPath(variable, underHome, name string) string {
	for _, dir := range []string{c.getenv(variable), filepath.Join(c.getenv("HOME"), underHome)} {
		if filepath.IsAbs(dir) {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

// Error is an error in one setting.
type Error struct {
	origin origin
	err    error
}

func (e *Error) Error() string { return fmt.Sprintf("%s: %s", e.origin, e.err) }
func (e *Error) Unwrap() error { return e.err }

// IsUsage reports whether the error is in the command line itself.
func (e *Error) IsUsage() bool { return e.origin.isFlag() && !isReadError(e.err) }
