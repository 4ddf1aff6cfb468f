package config

import (
	"cmp"
	"context"
	"maps"
	"slices"
)

// Several resolves each of some contexts, as [Config.Switch] does. A flag on how to
// reach a cluster is refused, since it could send one cluster's credentials to another.
func (c *Config) Several(ctx context.Context, names []string, ask Prompt) ([]Settings, error) {
	for _, name := range slices.Sorted(maps.Keys(c.flags)) {
		if given := c.flags[name]; given.scope == 0 {
			return nil, given.errorf("it cannot hold for several contexts; set it in each context of the config file")
		}
	}
	all := make([]Settings, len(names))
	for i, name := range names {
		_, err := c.findContext(value{text: name, origin: origin{name: "--context"}})
		if err == nil {
			all[i], err = c.Switch(ctx, name, ask)
		}
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

// Offline is [Config.Settings] without the way to connect, so it reads no secret and asks nothing.
func (c *Config) Offline(ctx context.Context) (Settings, error) {
	chosen, err := c.choose(ctx)
	if err != nil {
		return Settings{}, err
	}
	settings, err := c.general(chosen)
	settings.Name = cmp.Or(chosen.section.name, chosen.brokers[0])
	return settings, err
}
