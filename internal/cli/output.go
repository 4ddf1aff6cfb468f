package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"lagtop/internal/report"
)

// outputFlag is the value of -o.
type outputFlag struct {
	format  report.Format
	offered []string
}

// addOutputFlag gives a command -o, with the first format as the default.
func addOutputFlag(cmd *cobra.Command, formats ...report.Format) *report.Format {
	flag := &outputFlag{format: formats[0]}
	for _, format := range formats {
		flag.offered = append(flag.offered, string(format))
	}
	cmd.Flags().VarP(flag, "output", "o", "print as "+strings.Join(flag.offered, ", "))
	completeFlag(cmd, "output", cobra.FixedCompletions(flag.offered, cobra.ShellCompDirectiveNoFileComp))
	return &flag.format
}

func (f *outputFlag) String() string { return string(f.format) }
func (f *outputFlag) Type() string   { return "format" }

func (f *outputFlag) Set(text string) error {
	text = strings.ToLower(text)
	if !slices.Contains(f.offered, text) {
		return fmt.Errorf("choose one of %s", strings.Join(f.offered, ", "))
	}
	f.format = report.Format(text)
	return nil
}
