package config

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"lagtop/model/format"
	"lagtop/model/suggest"
)

// choice is one cluster's settings, merged from every source and not yet acted on.
type choice struct {
	// section is the named context in effect, if any.
	section section
	values  values
	brokers []string
	// readOnly is set by a context that is not in effect, and may be this cluster all the same.
	readOnly bool
	advice   string
}

const adviceForNoCluster = "name a cluster with -b HOST:PORT, or try lagtop demo, which needs none"

func (c *Config) choose(ctx context.Context) (choice, error) {
	env := c.env
	if _, named := c.flags["context"]; named {
		// The flag chooses the brokers, and beats an environment that chooses others.
		env = env.without(func(name string, _ value) bool { return name == "bootstrap_server" || name == "command_config" })
	}
	selected, source := c.file.top, c.file.path
	if name, named := merge(c.file.top.values, env, c.flags)["context"]; named {
		var err error
		if selected, err = c.findContext(name); err != nil {
			return choice{}, err
		}
	}
	given, err := c.withClientFile(ctx, env, c.flags)
	if err != nil {
		return choice{}, err
	}
	if kcat, named := c.kcatSection(); named && !selected.values.namesCluster() && !given.has("command_config") {
		selected, source = kcat, kcat.origin.name
	}
	own, err := c.connectionOf(ctx, selected)
	if _, replaced := given["command_config"]; replaced {
		own = own.without(func(name string, _ value) bool { return isSecurity(name) })
	}

	var chosen choice
	listed := brokersIn(own)
	asksForUnlisted := slices.ContainsFunc(brokersIn(given), func(address string) bool { return !includes(listed, address) })
	if len(listed) > 0 && asksForUnlisted {
		chosen.readOnly = anyReadOnly(selected.values)
		chosen.advice = withheldAdvice(selected, own, source)
		selected, own = section{}, nil
	} else if err != nil {
		return choice{}, err
	}
	if selected.name != "" {
		chosen.section = selected
	}
	chosen.values = merge(c.file.top.values.general(), own.forRegistryOf(given), given)
	chosen.brokers = brokersIn(chosen.values)
	if len(chosen.brokers) == 0 {
		chosen.brokers, chosen.advice = brokersIn(defaults()), adviceForNoCluster
		if names := c.ContextNames(); len(names) > 0 {
			chosen.advice = "choose a cluster with --context (" + format.List(names, 5) + "), or name one with -b HOST:PORT"
		}
	}
	if selected.name == "" {
		chosen.readOnly = chosen.readOnly || c.hasReadOnlyContext(ctx, chosen.brokers)
	}
	return chosen, nil
}

// kcatSection stands for the file that kcat is told of. It is another tool's, so any cluster of lagtop's own comes first.
func (c *Config) kcatSection() (_ section, named bool) {
	for _, variable := range []string{"KCAT_CONFIG", "KAFKACAT_CONFIG"} {
		if path := c.getenv(variable); path != "" {
			at := origin{name: variable}
			return section{origin: at, values: merge(c.file.top.values, values{"command_config": {origin: at, text: path}})}, true
		}
	}
	return section{}, false
}

// namesCluster reports whether the values say which brokers to reach, or how.
func (v values) namesCluster() bool {
	return v.has("bootstrap_server") || v.has("command_config") || slices.ContainsFunc(slices.Collect(maps.Keys(v)), isSecurity)
}

// chooseFromFile takes a context's connection from the file only.
func (c *Config) chooseFromFile(ctx context.Context, name string) (choice, error) {
	selected, err := c.findContext(value{text: name, origin: origin{name: "context"}})
	if err != nil {
		return choice{}, err
	}
	own, err := c.connectionOf(ctx, selected)
	return choice{section: selected, brokers: brokersIn(own), values: merge(c.file.top.values.general(), own, c.env.general(), c.flags.general())}, err
}

func (c *Config) findContext(name value) (section, error) {
	names := c.ContextNames()
	switch i := slices.Index(names, name.text); {
	case i >= 0:
		return c.file.contexts[i], nil
	case c.file.path == "":
		return section{}, name.errorf("there is no context %q, since there is no config file at %s", name.text,
			cmp.Or(c.userPath("XDG_CONFIG_HOME", ".config", "lagtop/config.yaml"), "~/.config/lagtop/config.yaml"))
	case len(names) == 0:
		return section{}, name.errorf("there is no context %q; %s has none", name.text, c.file.path)
	}
	return section{}, name.errorf("there is no context %q in %s%s", name.text, c.file.path,
		cmp.Or(suggest.Hint(name.text, names), "; it has "+format.List(names, 8)))
}

// connectionOf is a section's values over those of its properties file.
func (c *Config) connectionOf(ctx context.Context, s section) (values, error) {
	own, err := c.withClientFile(ctx, s.values)
	if err == nil && s.name != "" && len(brokersIn(own)) == 0 {
		err = s.origin.errorf("it names no brokers; give it bootstrap_server, or a command_config that has bootstrap.servers")
	}
	return own, err
}

// withClientFile merges sources, weakest first, over the properties file that they name.
// Beside an error it returns what is known all the same: a read-only context must guard its brokers even then.
func (c *Config) withClientFile(ctx context.Context, sources ...values) (values, error) {
	merged := merge(sources...)
	named, isNamed := merged["command_config"]
	if !isNamed {
		return merged, nil
	}
	path := named.path(c.getenv)
	data, err := readText(ctx, path)
	if err != nil {
		return merged, named.errorf("%w", err)
	}
	// Kafka's scripts take relative paths from the current directory. A context must mean the same everywhere.
	at := origin{file: path}
	if named.dir != "" {
		at.dir = filepath.Dir(path)
	}
	read, err := readClientFile(ctx, data, at, c.getenvForClientFile)
	if _, own := c.flags["bootstrap_server"]; named.isFlag() && !own && len(brokersIn(read)) > 0 {
		delete(merged, "bootstrap_server") // the flag's file beats the environment's brokers
	}
	return merge(read.forRegistryOf(merged), merged), err
}

// hasReadOnlyContext reports whether a read-only context lists one of the brokers.
func (c *Config) hasReadOnlyContext(ctx context.Context, brokers []string) bool {
	return slices.ContainsFunc(c.file.contexts, func(s section) bool {
		return anyReadOnly(s.values) && slices.ContainsFunc(c.brokersOf(ctx, s), func(address string) bool { return includes(brokers, address) })
	})
}

// brokersOf is empty for a context whose brokers cannot be found out.
func (c *Config) brokersOf(ctx context.Context, s section) []string {
	if brokers := brokersIn(s.values); len(brokers) > 0 {
		return brokers
	}
	own, _ := c.connectionOf(ctx, s)
	return brokersIn(own)
}

// withheldAdvice is the advice for brokers that were not given a section's credentials.
func withheldAdvice(s section, own values, path string) string {
	for name := range own {
		if isSecurity(name) {
			if s.name != "" {
				path = fmt.Sprintf("context %q", s.name)
			}
			return fmt.Sprintf("the TLS and SASL settings of %s were not used, since it does not list this broker", path)
		}
	}
	return ""
}

func isSecurity(name string) bool {
	return strings.HasPrefix(name, "tls.") || strings.HasPrefix(name, "sasl.")
}

func brokersIn(v values) []string { return get(v, "bootstrap_server", parseBrokers) }

func includes(brokers []string, address string) bool {
	return slices.ContainsFunc(brokers, func(broker string) bool { return strings.EqualFold(broker, address) })
}

// ContextNames lists the contexts in the file's order.
func (c *Config) ContextNames() []string {
	var names []string
	for _, s := range c.file.contexts {
		names = append(names, s.name)
	}
	return names
}

// Context describes a named cluster without its secrets.
type Context struct {
	Name, Color string
	Brokers     []string
	ReadOnly    bool
}

// Contexts describes the contexts in the file's order, as [Config.Switch] would resolve them.
func (c *Config) Contexts(ctx context.Context) []Context {
	var contexts []Context
	for _, s := range c.file.contexts {
		contexts = append(contexts, Context{
			Name: s.name, Color: s.values["color"].lower(), Brokers: c.brokersOf(ctx, s),
			ReadOnly: anyReadOnly(c.flags, c.env, c.file.top.values, s.values),
		})
	}
	return contexts
}
