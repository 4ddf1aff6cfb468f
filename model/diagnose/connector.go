package diagnose

import (
	"cmp"

	"lagtop/model/role"
)

// connector is the name of a Connect sink.
type connector string

// connector is empty unless the group is a Connect sink.
func (g *Group) connector() connector {
	if !g.is(role.Connector) {
		return ""
	}
	return connector(cmp.Or(g.Role.Other, g.Name))
}

// advice says how to see the connector's state, which Kafka itself does not show, and what to do then.
func (c connector) advice(then string) string {
	return "Ask a Connect worker with GET /connectors/" + string(c) + "/status, and " + then + "."
}
