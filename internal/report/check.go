package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"lagtop/internal/monitor"
	"lagtop/internal/terminal/printable"
	"lagtop/model"
	"lagtop/model/diagnose"
	"lagtop/model/format"
)

// CheckStatus is a monitoring plugin's exit code.
type CheckStatus int

// The statuses that Nagios defines.
const (
	CheckOK CheckStatus = iota
	CheckWarning
	CheckCritical
	CheckUnknown
)

func (s CheckStatus) String() string { return [...]string{"OK", "WARNING", "CRITICAL", "UNKNOWN"}[s] }

// CheckStatusOf sums a state up. A real finding wins over what is unknown.
func CheckStatusOf(state *monitor.State) CheckStatus {
	switch {
	case state.Count(diagnose.HealthCritical) > 0:
		return CheckCritical
	case state.Count(diagnose.HealthWarning) > 0:
		return CheckWarning
	case state.Count(diagnose.HealthOK) < len(state.Groups), len(state.Groups) == 0, len(state.Snapshot.Problems) > 0:
		return CheckUnknown
	}
	return CheckOK
}

// Check writes a plugin's output: the status with a summary and performance data, then a line for each finding.
func Check(w io.Writer, cluster string, state *monitor.State) error {
	groups := state.Current()
	slices.SortFunc(groups, monitor.WorstFirst)

	out := bufio.NewWriter(w)
	line := func(format string, args ...any) {
		_, _ = out.WriteString(pluginText(fmt.Sprintf(format, args...)) + "\n")
	}
	status := CheckStatusOf(state)
	_, _ = fmt.Fprintf(out, "LAGTOP %s - %s | %s\n", status, pluginText(withCluster(checkSummary(state, groups, status), cluster)), performanceData(state))
	for i := range state.Shared {
		line("shared: %s", state.Shared[i].Sentence())
	}
	for _, g := range groups {
		for _, f := range g.Findings {
			// Most groups of a whole cluster are leftovers, and would bury the rest.
			if len(groups) == 1 || g.Noteworthy() || f.MutedFrom != 0 {
				line("%s: %s, %s: %s", g.Name, severityOf(&f), f.Kind, strings.TrimSpace(f.Sentence()+" "+f.Step().Advice))
			}
		}
		for _, mute := range g.Mutes {
			line("%s: muted: %s", g.Name, mute.Sentence(state.Snapshot.Time))
		}
		if explanation := g.Explanation(); explanation != "" {
			line("%s: %s: %s", g.Name, g.Health, explanation)
		}
	}
	for _, problem := range state.Snapshot.Problems {
		line("problem: %s", problem.Message)
	}
	return out.Flush()
}

// CheckFailure writes the one line of a check that could not be made. cluster is empty if none was chosen.
func CheckFailure(w io.Writer, cluster string, cause error) error {
	first, _, _ := strings.Cut(cause.Error(), "\n")
	_, err := fmt.Fprintf(w, "LAGTOP %s - %s\n", CheckUnknown, pluginText(withCluster(first, cluster)))
	return err
}

// withCluster puts the name last, so that what matches the start of the line needs no change.
func withCluster(summary, cluster string) string {
	if cluster == "" {
		return summary
	}
	return summary + " [" + cluster + "]"
}

// pluginText also escapes the bar, at which Nagios takes the rest for performance data.
func pluginText(text string) string { return strings.ReplaceAll(printable.Text(text), "|", `\x7c`) }

func checkSummary(state *monitor.State, worstFirst []*monitor.Group, status CheckStatus) string {
	var named []string
	for _, g := range worstFirst {
		causesUnknown := status == CheckUnknown && g.Health != diagnose.HealthOK
		onlyAndOK := status == CheckOK && len(worstFirst) == 1
		if g.Alarming() || causesUnknown || onlyAndOK {
			named = append(named, g.Name+": "+g.Label())
		}
	}
	problems := state.Snapshot.Problems
	switch {
	case status == CheckUnknown && len(problems) > 0:
		return problems[0].Message
	case len(worstFirst) == 0:
		return "the cluster lists no groups; if it has some, ACLs may keep this user from describing them"
	case len(worstFirst) == 1:
		return named[0] + ", " + lagPhrase(worstFirst[0].Group)
	case len(named) == 0:
		return format.Count(len(worstFirst), "group") + cmp.Or(mutedPhrase(worstFirst), ", none in trouble")
	}
	return fmt.Sprintf("%s (of %s%s)", format.List(named, 3), format.Count(len(worstFirst), "group"), mutedPhrase(worstFirst))
}

// performanceData has the same labels whatever the groups, so that graphs of it last. U is Nagios's unknown.
func performanceData(state *monitor.State) string {
	var total model.Maybe[int64]
	var oldest model.Age
	for i := range state.Groups {
		g := state.Groups[i].Current()
		if setAside := g.Muted || g.Has(diagnose.Inactive); setAside && !g.Alarming() {
			continue
		}
		if lag, known := g.Total().Lag.Get(); known {
			total = model.Some(total.Value + lag)
		}
		if g.Trend.Age.Known && g.Trend.Age.Value >= oldest.Value {
			oldest = g.Trend.Age
		}
	}
	lag, age := "U", "U"
	if total.Known {
		lag = fmt.Sprint(total.Value)
	}
	if oldest.Known {
		age = fmt.Sprintf("%.0fs", oldest.Value.Seconds())
	}
	return fmt.Sprintf("lag=%s age=%s groups=%d critical=%d warning=%d learning=%d unknown=%d", lag, age, len(state.Groups),
		state.Count(diagnose.HealthCritical), state.Count(diagnose.HealthWarning), state.Count(diagnose.HealthLearning), state.Count(diagnose.HealthUnknown))
}
