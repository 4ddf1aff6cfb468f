package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"lagtop/internal/decode"
	"lagtop/internal/decode/filter"
)

// decodingFlags say how records are decoded and filtered.
type decodingFlags struct {
	formats decode.Choice
	filter  string
}

func (f *decodingFlags) bind(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.formats.Key, "key-format", "", "read keys in this `format`; see --value-format")
	flags.StringVar(&f.formats.Value, "value-format", "", "read values in this `format`: "+strings.Join(decode.Names(), ", ")+", or an .avsc, .proto or descriptor file as FILE[#TYPE]")
	flags.StringArrayVar(&f.formats.ProtoPath, "proto-path", nil, "look for a .proto file's imports in this `directory`; may be repeated")
	flags.StringVar(&f.filter, "filter", "", "keep the records for which this jq `expression` holds, as in '.value.total > 100'")
	for _, name := range []string{"key-format", "value-format"} {
		completeFlag(cmd, name, cobra.FixedCompletions(decode.Names(), cobra.ShellCompDirectiveDefault))
	}
}

// parseFilter is nil for none.
func (f *decodingFlags) parseFilter() (*filter.Filter, error) {
	if f.filter == "" {
		return nil, nil
	}
	return filter.Parse(f.filter)
}
