package report

import (
	"lagtop/internal/monitor"
	"lagtop/model"
	"lagtop/model/role"
)

func roleFields(j *jsonStream, g *monitor.Group) {
	j.key("role").textOrNull(string(g.Role.Role))
	j.key("role_inferred").flag(g.Role.Inferred())
	j.key("role_evidence").maybeText(model.Maybe[string]{Value: g.Role.Reason(), Known: g.Described()})
	if schedule, known := g.Role.Schedule.Get(); known && g.Role.Role == role.Batch {
		j.key("runs_every_seconds").float(model.Some(schedule.Every.Seconds()))
	}
	if g.Role.Role == role.Superseded && g.Role.Inferred() {
		j.key("superseded_by").text(g.Role.Other)
	}
}

// roleCell is empty for a group that does not consume.
func roleCell(g *monitor.Group) Cell {
	if g.Role.Role == "" && g.Role.Basis != role.NoConsumer {
		return Text("?")
	}
	return Text(g.Role.Role)
}
