package cli

import (
	"strings"

	"lagtop/internal/decode"
)

func formatsHelp() string {
	return strings.Join(decode.Names(), ", ") + ", or an .avsc, .proto or descriptor file as FILE[#TYPE]"
}

// formats lays the flags' choice over the config file's. It reads files, and waits for no registry.
func (c *cluster) formats(flags decode.Choice) (*decode.Formats, error) {
	registry, err := c.settings.Registry(c.ctx)
	if err != nil {
		return nil, markUsage(err)
	}
	topics := map[string]decode.Choice{}
	for name, t := range c.settings.Topics {
		topics[name] = decode.Choice{Key: t.KeyFormat, Value: t.ValueFormat, ProtoPath: t.ProtoPath, Dir: t.Dir}
	}
	formats, err := decode.New(c.ctx, flags, topics, registry)
	if err != nil {
		return nil, usageError{err}
	}
	return formats, nil
}
