package model

// Total is a sum of lags that knows whether it is complete. The zero Total is
// the sum of no rows, whose lag is unknown.
type Total struct {
	// Lag adds up the rows whose lag is known, and is unknown if there are none.
	Lag Maybe[int64]
	// Partial means that some lag is unknown or out of date, so the true total may be higher.
	Partial bool
}

// Add counts one more row.
func (t *Total) Add(r *Row) {
	lag, known := r.Lag().Get()
	if known {
		t.Lag = Some(t.Lag.Value + lag)
	}
	t.Partial = t.Partial || !known || r.Stale
}

// Total is the group's lag, without the topics that it no longer subscribes to.
func (g *Group) Total() Total {
	total := g.subscribedTotal()
	total.Partial = total.Partial || g.MembersHidden || g.Status != GroupOK
	return total
}

func (g *Group) subscribedTotal() Total {
	if g.SharesRows() {
		return g.Summary.Subscribed
	}
	return g.Sum(func(r *Row) bool { return !r.Unsubscribed })
}

// UnsubscribedTotal is the lag on the topics that [Group.Total] leaves out.
func (g *Group) UnsubscribedTotal() Total {
	if g.SharesRows() {
		return g.Summary.Unsubscribed
	}
	return g.Sum(func(r *Row) bool { return r.Unsubscribed })
}

// MemberTotal is the lag on the partitions that a member is assigned.
func (g *Group) MemberTotal(m *Member) Total {
	var total Total
	for _, p := range m.Assigned {
		if row := g.Row(p); row != nil {
			total.Add(row)
		}
	}
	return total
}

// Sum is the total of the rows that include accepts.
func (g *Group) Sum(include func(*Row) bool) Total {
	var total Total
	for i := range g.Rows {
		if include(&g.Rows[i]) {
			total.Add(&g.Rows[i])
		}
	}
	return total
}
