package tui

import (
	"strings"

	"lagtop/internal/monitor"
	"lagtop/theme"
	"lagtop/tui/action"
	"lagtop/tui/part"
	"lagtop/tui/widget/layout"
	"lagtop/tui/widget/table"
)

// Clusters is what the key that switches cluster needs. Switching ends these
// screens: whoever runs them then opens new ones on the chosen cluster.
type Clusters struct {
	Choices []ClusterChoice
	// Current is the index of the cluster on screen.
	Current int
	// Switch is told the index of the choice, just before the screens end.
	Switch func(index int)
	// Notice is why the last switch failed, as raw text. It is shown until the list is next opened.
	Notice string
}

// ClusterChoice is a cluster that can be switched to. Its text is raw.
type ClusterChoice struct {
	Name     string
	Colour   theme.Colour
	Brokers  []string
	ReadOnly bool
}

func (c *Clusters) names() []string {
	all := make([]string, len(c.Choices))
	for i, choice := range c.Choices {
		all[i] = choice.Name
	}
	return all
}

func (c *Clusters) bindings(at place) []action.Binding {
	if len(c.Choices) < 2 {
		return []action.Binding{action.On(action.Clusters, nil).Quiet().Unless("There is no other cluster; add contexts to config.yaml")}
	}
	return []action.Binding{action.On(action.Clusters, func() {
		c.Notice = ""
		at.ShowDialog(newClusterList(at.Host, c))
	})}
}

func (*Clusters) observe(part.Host, *monitor.State) {}

func (c *Clusters) banner(host part.Host, width int) []string {
	if c.Notice == "" {
		return nil
	}
	return layout.Indent(1, layout.Paragraph(host.Theme(), theme.Critical, "Not switched: "+c.Notice, width-2))
}

// clusterList is the dialog. Its rows are indexes of the choices.
type clusterList struct {
	host     part.Host
	clusters *Clusters
	table    *table.Table[int, int]
	done     bool
}

func newClusterList(host part.Host, c *Clusters) *clusterList {
	note := func(text string, applies func(int) bool) table.Column[int] {
		return table.Column[int]{Optional: true, Cell: func(i int) table.Cell {
			if !applies(i) {
				return table.Cell{}
			}
			return table.Cell{Text: text, Role: theme.Muted}
		}}
	}
	list := &clusterList{host: host, clusters: c, table: table.New(host.Theme(), func(i int) int { return i },
		table.Column[int]{Title: "CLUSTER", Name: true, Shrink: 16, Cell: func(i int) table.Cell { return table.Text(c.Choices[i].Name) }},
		table.Column[int]{Title: "BROKERS", Shrink: 20, Drop: 1, Cell: func(i int) table.Cell { return table.Text(strings.Join(c.Choices[i].Brokers, ", ")) }},
		note("read-only", func(i int) bool { return c.Choices[i].ReadOnly }),
		note("on screen", func(i int) bool { return i == c.Current }),
	)}
	rows := make([]int, len(c.Choices))
	for i := range rows {
		rows[i] = i
	}
	list.table.SetRows(rows)
	list.table.MoveTo(c.Current)
	return list
}

func (l *clusterList) Title() string       { return "Switch cluster" }
func (l *clusterList) Press(part.Key) bool { return false }
func (l *clusterList) Done() bool          { return l.done }

func (l *clusterList) Bindings() []action.Binding {
	return append([]action.Binding{
		action.Local("enter", "switch", l.choose),
		action.Local("esc", "cancel", l.close),
		action.On(action.Clusters, l.close).Quiet(),
	}, l.table.Bindings()...)
}

func (l *clusterList) close() { l.done = true }

func (l *clusterList) choose() {
	l.close()
	if chosen := l.table.Cursor(); chosen != l.clusters.Current {
		l.clusters.Switch(chosen)
		l.host.Quit()
	}
}

func (l *clusterList) View(width, height int) []string {
	t, chosen := l.host.Theme(), l.clusters.Choices[l.table.Cursor()]
	consequence := "is on screen."
	if l.table.Cursor() != l.clusters.Current {
		consequence = "opens afresh: any group joined here is left, any waiting change dropped."
	}
	badge := layout.Cut(t, t.Badge(chosen.Colour, chosen.Name), width/3) + " "
	note := layout.Hang(badge, layout.Paragraph(t, theme.Muted, consequence, width-2-layout.Width(badge)))
	rows := l.table.View(width, max(0, min(len(l.clusters.Choices)+1, height-len(note)-1)))
	return append(append(rows, ""), layout.Indent(1, note)...)
}
