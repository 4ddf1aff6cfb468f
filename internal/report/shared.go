package report

import (
	"fmt"
	"io"

	"lagtop/internal/monitor"
	"lagtop/internal/terminal/printable"
	"lagtop/model"
	"lagtop/model/diagnose"
)

// writeSharedCauses says, above a list of groups, what many of them have in common.
func writeSharedCauses(w io.Writer, state *monitor.State) error {
	for i := range state.Shared {
		if _, err := fmt.Fprintf(w, "%s\n\n", printable.Text(state.Shared[i].Sentence())); err != nil {
			return err
		}
	}
	return nil
}

func sharedCauseFields(j *jsonStream, c *diagnose.SharedCause) {
	relation := "leader"
	if c.Coordinates {
		relation = "coordinator"
	}
	integer(j.key("broker"), model.Some(c.Broker.ID))
	j.key("relation").text(relation)
	j.key("groups").texts(c.Groups)
	j.key("summary").text(c.Sentence())
}
