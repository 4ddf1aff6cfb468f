package exporter

import (
	"strconv"
	"time"

	"lagtop/internal/monitor"
	"lagtop/model"
	"lagtop/model/history"
)

// These are lagtop's own metrics, which dashboards and alerts rely on. They may be added to, and never renamed.

func clusterFamilies(version string) []family {
	each := func(name, help string, value func(*view) sample) family {
		return family{gauge(name, help), func(v *view, w *textWriter) { w.addKnown(value(v)) }}
	}
	whileUp := func(count func(*view) int) func(*view) sample {
		return func(v *view) sample {
			if !v.isUp() {
				return sample{}
			}
			return model.Some(float64(count(v)))
		}
	}
	return []family{
		each("lagtop_up", "Whether the cluster answered the latest refresh.", func(v *view) sample {
			return sample{Value: flag(v.isUp()), Known: !v.isStarting()}
		}),
		each("lagtop_start_timestamp_seconds", "When lagtop began to watch the cluster.", func(v *view) sample { return timestamp(v.started) }),
		each("lagtop_last_refresh_timestamp_seconds", "When the last refresh that the cluster answered began.", func(v *view) sample {
			if v.Snapshot == nil {
				return sample{}
			}
			return timestamp(v.Snapshot.Time)
		}),
		each("lagtop_groups", "The groups that are watched.", whileUp(func(v *view) int { return len(v.Groups) })),
		each("lagtop_problems", "The things that the latest refresh could not read.", whileUp(func(v *view) int { return len(v.Snapshot.Problems) })),
		each("lagtop_recording_up", "Whether refreshes are being recorded. 0 may be a full disk.", func(v *view) sample {
			if v.keeper == nil {
				return sample{}
			}
			return model.Some(flag(v.keeper.isRecording()))
		}),
		each("lagtop_recording_bytes", "The size of the recordings that are kept.", func(v *view) sample {
			if v.keeper == nil {
				return sample{}
			}
			return model.Some(float64(v.keeper.bytes.Load()))
		}),
		{gauge("lagtop_cluster_info", "The cluster's id, and lagtop's version.", "cluster_id", "version"), func(v *view, w *textWriter) {
			if v.Snapshot != nil {
				w.add(1, labelText(v.Snapshot.ClusterID), version)
			}
		}},
	}
}

func timestamp(at time.Time) sample { return model.Some(float64(at.UnixMilli()) / 1000) }

func groupFamilies() []family {
	each := func(name, help string, value func(*view, *monitor.Group) sample) family {
		return family{gauge(name, help, "group"), func(v *view, w *textWriter) {
			for g, group := range v.currentGroups() {
				w.addKnown(value(v, g), group)
			}
		}}
	}
	figure := func(name, help string, value func(history.Figures) sample) family {
		return each(name, help, func(_ *view, g *monitor.Group) sample { return value(g.Trend.Figures) })
	}
	rebalances := each("lagtop_group_rebalances_total", "Rebalances since lagtop started.", func(v *view, g *monitor.Group) sample {
		return model.Some(float64(v.rebalances[g.Name]))
	})
	rebalances.counter = true
	return []family{
		{gauge("lagtop_finding", "1 for each finding about a group.", "group", "kind", "severity"), addFindings},
		{gauge("lagtop_group_health", "1 for the group's health: ok, warning, critical, learning or unknown.", "group", "health"), func(v *view, w *textWriter) {
			for g, group := range v.groups() {
				w.add(1, group, string(v.alarms.health(g)))
			}
		}},
		{gauge("lagtop_group_role", "1 for the kind of consumer that the group is taken for.", "group", "role"), func(v *view, w *textWriter) {
			for g, group := range v.groups() {
				if role := g.Role.Role; role != "" && g.Described() {
					w.add(1, group, string(role))
				}
			}
		}},
		{gauge("lagtop_group_muted", "1 for a group that is muted.", "group"), func(v *view, w *textWriter) {
			for g, group := range v.groups() {
				if g.Muted {
					w.add(1, group)
				}
			}
		}},
		each("lagtop_group_lag", "Offsets that the group has yet to read.", func(v *view, g *monitor.Group) sample {
			return number(v.total(g, g.Rows).Lag)
		}),
		each("lagtop_group_lag_partial", "1 if some of the lag is unknown or out of date, so that it may be higher.", func(v *view, g *monitor.Group) sample {
			return partial(v.total(g, g.Rows))
		}),
		figure("lagtop_group_age_seconds", "How long the oldest unread record has waited.", age),
		figure("lagtop_group_age_estimated", "1 if the age is an estimate or a lower bound.", func(f history.Figures) sample {
			return sample{Value: flag(f.Age.Estimated || f.Age.AtLeast), Known: age(f).Known}
		}),
		figure("lagtop_group_in_per_second", "Offsets written to the group's partitions in a second.", func(f history.Figures) sample { return f.In }),
		figure("lagtop_group_out_per_second", "Offsets that the group commits in a second.", func(f history.Figures) sample { return f.Out }),
		figure("lagtop_group_eta_seconds", "The time to catch up. Absent if that is never.", func(f history.Figures) sample { return f.ETA.Seconds() }),
		each("lagtop_group_members", "The group's members.", members),
		rebalances,
	}
}

// addFindings serves the alarms from before a restart even ahead of the first refresh, so that no scrape is without them.
func addFindings(v *view, w *textWriter) {
	for g, group := range v.groups() {
		for i := range g.Findings {
			w.add(1, group, string(g.Findings[i].Kind), g.Findings[i].Severity.String())
		}
	}
	for _, a := range v.alarms.Standing {
		if v.Err == nil && a.isHeld() {
			w.add(1, v.groupLabel(a.Group), string(a.Kind), a.severity().String())
		}
	}
}

func members(_ *view, g *monitor.Group) sample {
	return sample{Value: float64(len(g.Members)), Known: g.MembersKnown()}
}

// age is unknown for a record that is dated in the future.
func age(f history.Figures) sample {
	if f.Age.Skewed {
		return sample{}
	}
	return f.Age.Seconds()
}

// total is [model.Group.Total] for some of a group's rows, without those that were read too long ago.
func (v *view) total(g *monitor.Group, rows []model.Row) model.Total {
	total := model.Total{Partial: g.MembersHidden || g.Status != model.GroupOK}
	for i := range rows {
		switch r := &rows[i]; {
		case r.Unsubscribed:
		case v.rowIsCurrent(r):
			total.Add(r)
		default:
			total.Partial = true
		}
	}
	return total
}

func partial(total model.Total) sample {
	return sample{Value: flag(total.Partial), Known: total.Lag.Known}
}

func topicFamilies() []family {
	each := func(name, help string, value func(*view, *monitor.Group, topicRows) sample) family {
		return family{gauge(name, help, "group", "topic"), func(v *view, w *textWriter) {
			for g, group := range v.currentGroups() {
				for t := range topicsOf(g) {
					w.addKnown(value(v, g, t), group, labelText(t.topic))
				}
			}
		}}
	}
	return []family{
		each("lagtop_group_topic_lag", "Offsets of the topic that the group has yet to read.", func(v *view, g *monitor.Group, t topicRows) sample {
			return number(v.total(g, t.rows).Lag)
		}),
		each("lagtop_group_topic_lag_partial", "1 if some of that lag is unknown or out of date.", func(v *view, g *monitor.Group, t topicRows) sample {
			return partial(v.total(g, t.rows))
		}),
		each("lagtop_group_topic_age_seconds", "How long the topic's oldest unread record has waited.", func(v *view, g *monitor.Group, t topicRows) sample {
			trend := g.Trend.OfRows(t.first, t.first+len(t.rows))
			sum := trend.Sum(&model.Group{Rows: t.rows}, func(r *model.Row) bool { return !r.Unsubscribed && v.rowIsCurrent(r) })
			return age(sum)
		}),
	}
}

func partitionFamilies() []family {
	each := func(name, help string, value func(*model.Row, history.Figures) sample) family {
		return family{gauge(name, help, "group", "topic", "partition"), func(v *view, w *textWriter) {
			for g, group := range v.currentGroups() {
				for i := range g.Rows {
					if r := &g.Rows[i]; !r.Unsubscribed && v.rowIsCurrent(r) {
						w.addKnown(value(r, g.Trend.Row(i)), group, labelText(r.Topic), decimal(r.Partition))
					}
				}
			}
		}}
	}
	return []family{
		each("lagtop_group_partition_lag", "Offsets of the partition that the group has yet to read.", func(r *model.Row, _ history.Figures) sample {
			return number(r.Lag())
		}),
		each("lagtop_group_partition_age_seconds", "How long the partition's first unread record has waited.", func(_ *model.Row, f history.Figures) sample {
			return age(f)
		}),
		each("lagtop_group_partition_committed_offset", "The next offset that the group will read.", func(r *model.Row, _ history.Figures) sample {
			return number(r.Committed.Maybe())
		}),
	}
}

func decimal(n int32) string { return strconv.Itoa(int(n)) }
