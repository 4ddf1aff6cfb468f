package cli

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"lagtop/internal/report"
	"lagtop/internal/terminal/output"
	"lagtop/internal/terminal/printable"
	"lagtop/kafka/doctor"
	"lagtop/tui/widget/layout"
)

func (a *app) doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor [GROUP...]",
		Short: "Say why a connection fails, and what this user may do",
		Long: `Walk through connecting (name, TCP, TLS, versions, SASL), try each broker that
the cluster advertises, and check each right that lagtop can use. For what fails,
give the likely cause and the features that are lost. Nothing is changed.

With groups, rights are checked for those groups and their topics.

The exit code is 1 if a step, a broker or a named group fails. A missing right
only limits lagtop, and leaves it 0.`,
		Example: `  lagtop doctor -b kafka-1:9093 --command-config client.properties
  lagtop doctor --context prod billing`,
		ValidArgsFunction: a.completeGroups,
	}
	format := addOutputFlag(cmd, report.FormatTable, report.FormatJSON, report.FormatCSV)
	cmd.RunE = func(cmd *cobra.Command, groups []string) error {
		cluster, err := a.open(cmd)
		if err != nil {
			return err
		}
		defer cluster.Close()
		var checks []doctor.Check
		for check := range doctor.Examine(cluster.ctx, cluster.conn, groups) {
			if *format == report.FormatTable {
				printCheck(a.stdout, check, len(checks) == 0 || check.Section != checks[len(checks)-1].Section)
			}
			checks = append(checks, check)
		}
		if err := cluster.ctx.Err(); err != nil {
			return err
		}
		if err := writeChecks(a.stdout, *format, checks); err != nil {
			return err
		}
		if !slices.ContainsFunc(checks, func(c doctor.Check) bool { return c.Status == doctor.Failed }) {
			return nil
		}
		if advice := cluster.settings.Connection.Advice; advice != "" && checks[len(checks)-1].Lost == doctor.Everything {
			a.warn(advice)
		}
		return exitCode(exitFailure)
	}
	return cmd
}

// printCheck wraps only in a terminal, so that a script finds each sentence on one line.
func printCheck(w io.Writer, check doctor.Check, firstOfSection bool) {
	if firstOfSection {
		_, _ = fmt.Fprintln(w, printable.Text(check.Section))
	}
	status := string(check.Status)
	if check.Status == doctor.Failed {
		status = strings.ToUpper(status)
	}
	lead := fmt.Sprintf("  %-7s  %-9s  ", status, check.Name)
	if check.Section == doctor.RightsSection {
		lead = fmt.Sprintf("  %-7s  %-23s  ", status, check.Name)
	}
	room := math.MaxInt
	if file, ok := output.File(w); ok {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > len(lead)+20 {
			room = width - len(lead)
		}
	}
	lines := layout.Wrap(printable.Text(check.Detail), room)
	if check.Lost != "" {
		lines = append(lines, layout.Wrap("lost: "+check.Lost, room)...)
	}
	_, _ = fmt.Fprintln(w, strings.Join(layout.Hang(lead, lines), "\n"))
}

func writeChecks(w io.Writer, format report.Format, checks []doctor.Check) error {
	switch format {
	case report.FormatJSON:
		return report.WriteJSON(w, map[string][]doctor.Check{"checks": checks})
	case report.FormatCSV:
		table := report.NewTable("section", "name", "status", "detail", "lost")
		for _, c := range checks {
			table.Add(report.Text(c.Section), report.Text(c.Name), report.Text(c.Status), report.Text(c.Detail), report.Text(c.Lost))
		}
		return table.WriteCSV(w)
	}
	return nil
}
