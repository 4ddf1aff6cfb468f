package history

import (
	"slices"
	"time"

	"lagtop/model"
	"lagtop/model/format"
)

// Trend is what watching a group has shown, as of one snapshot. It never changes.
type Trend struct {
	// Figures are the whole group's, without the topics that it no longer subscribes to.
	Figures
	// rows has the figures of each of the group's rows, as they were elapsed ago.
	rows    []rowFigures
	elapsed time.Duration
	// Lag is the group's total lag over the last hour.
	Lag Series
	// Rebuilt is the group's past from before the watch, or nil. See [Graph].
	Rebuilt *model.Rebuilt
	rates   *rateSeries
	// Resets are the times within that hour when commits were moved by hand or a topic was recreated.
	Resets []time.Time
}

// rowFigures are [Figures] as they are kept. The rows of idle groups differ only in their ages.
type rowFigures struct {
	age time.Duration
	// rest has all but the age's value.
	rest *Figures
}

func keepFigures(f Figures, shared *copies[Figures]) rowFigures {
	age := f.Age.Value
	f.Age.Value = 0
	return rowFigures{age, shared.of(f)}
}

// WithRows returns the trend with other figures for the group's rows.
func (t Trend) WithRows(rows []Figures) Trend {
	var shared copies[Figures]
	t.rows = make([]rowFigures, len(rows))
	for i := range rows {
		t.rows[i] = keepFigures(rows[i], &shared)
	}
	return t
}

// Row gives the figures of the group's row with that index.
func (t *Trend) Row(i int) Figures {
	figures := *t.rows[i].rest
	figures.Age.Value = t.rows[i].age
	return figures.After(t.elapsed)
}

// OfRows returns the trend of no more than a range of the group's rows, for [Trend.Sum].
func (t *Trend) OfRows(from, until int) Trend {
	return Trend{rows: t.rows[from:until], elapsed: t.elapsed}
}

// Figures are the age, rates and outlook of a partition, or of several.
type Figures struct {
	// Age is that of the oldest unread record.
	Age model.Age
	// In and Out are the offsets written and consumed in a second.
	In, Out model.Maybe[float64]
	// ETA is that of the worst partition, since spare capacity on one does not help another.
	ETA ETA
}

// Outlook says whether a lag will be worked off. A later constant is worse.
type Outlook uint8

// The outlooks.
const (
	KeepingUp Outlook = iota + 1 // there is no backlog
	CatchingUp
	Never // at the present rates
)

// ETA is the time to catch up. The zero ETA is unknown.
type ETA struct {
	Outlook Outlook
	// Margin is the share by which a whole group's recent estimates have been above or below Left.
	Margin float32
	// Left is set when catching up.
	Left time.Duration
}

// String gives "2m", "never", "-" with no backlog, or "?".
func (e ETA) String() string {
	switch e.Outlook {
	case KeepingUp:
		return "-"
	case CatchingUp:
		return format.Duration(e.Left)
	case Never:
		return "never"
	}
	return "?"
}

// Seconds is the time to catch up for programs: zero with no backlog, and unknown for never.
func (e ETA) Seconds() model.Maybe[float64] {
	return model.Maybe[float64]{Value: e.Left.Round(time.Second).Seconds(), Known: e.Outlook == KeepingUp || e.Outlook == CatchingUp}
}

// Worse reports whether e is further from catching up than other. Unknown is the least.
func (e ETA) Worse(other ETA) bool {
	return e.Outlook > other.Outlook || e.Outlook == other.Outlook && e.Left > other.Left
}

// WithdrawNever makes the outlooks unknown that say never. It is for a group that is well although
// its backlog does not shrink now, such as a batch job between runs. Call it before the trend is shared.
func (t *Trend) WithdrawNever() {
	if t.ETA.Outlook != Never {
		return
	}
	t.ETA = ETA{}
	var shared copies[Figures]
	for i := range t.rows {
		if r := &t.rows[i]; r.rest.ETA.Outlook == Never {
			r.rest = shared.of(Figures{Age: r.rest.Age, In: r.rest.In, Out: r.rest.Out})
		}
	}
}

// Member combines the figures of the partitions that a member of g, the trend's group, is assigned.
func (t *Trend) Member(g *model.Group, m *model.Member) Figures {
	return t.Sum(g, func(r *model.Row) bool {
		if r.Shared {
			return slices.Contains(m.Assigned, r.TopicPartition)
		}
		return r.Owner == m.ID
	})
}

// Sum combines the figures of the rows of g, the trend's group, that include accepts.
// A rate is known only if it is known for every row that has a lag.
func (t *Trend) Sum(g *model.Group, include func(*model.Row) bool) Figures {
	var sum Figures
	var ageMissing, inMissing, outMissing, etaMissing, skewed bool
	for i := range t.rows {
		row, figures := &g.Rows[i], t.Row(i)
		if !include(row) {
			continue
		}
		if figures.Age.Known && (!sum.Age.Known || figures.Age.Value > sum.Age.Value) {
			sum.Age = figures.Age
		}
		if figures.ETA.Worse(sum.ETA) {
			sum.ETA = figures.ETA
		}
		add(&sum.In, figures.In)
		add(&sum.Out, figures.Out)
		skewed = skewed || figures.Age.Skewed
		ageMissing = ageMissing || !figures.Age.Known
		if row.Lag().Known {
			inMissing = inMissing || !figures.In.Known
			outMissing = outMissing || !figures.Out.Known
			etaMissing = etaMissing || figures.ETA.Outlook == 0
		}
	}
	sum.Age.Skewed = skewed && sum.Age.Value == 0
	if ageMissing && sum.Age.Value < time.Second && !sum.Age.Skewed {
		sum.Age = model.Age{}
	}
	sum.Age.AtLeast = sum.Age.Known && (sum.Age.AtLeast || ageMissing)
	if inMissing {
		sum.In = model.Maybe[float64]{}
	}
	if outMissing {
		sum.Out = model.Maybe[float64]{}
	}
	if etaMissing && sum.ETA.Outlook == KeepingUp {
		sum.ETA = ETA{}
	}
	return sum
}

func add(sum *model.Maybe[float64], rate model.Maybe[float64]) {
	if rate.Known {
		*sum = model.Some(sum.Value + rate.Value)
	}
}
