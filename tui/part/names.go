package part

import (
	"lagtop/model"
	"lagtop/theme"
	"lagtop/tui/widget/names"
)

// Names shorten a cluster's groups and topics. All parts share them, so a name
// reads the same everywhere, and is told apart also from those that are not on screen.
type Names struct{ Groups, Topics *names.Set }

// NewNames returns empty sets.
func NewNames(t *theme.Theme) Names { return Names{names.NewSet(t), names.NewSet(t)} }

// Update takes the names from a snapshot.
func (n Names) Update(snapshot *model.Snapshot) {
	topics := make([]string, len(snapshot.Topics))
	for i := range topics {
		topics[i] = snapshot.Topics[i].Name
	}
	n.Groups.Update(snapshot.GroupNames())
	n.Topics.Update(topics)
}
