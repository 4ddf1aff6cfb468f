package history

import (
	"slices"
	"time"

	"lagtop/model"
)

// BacklogBegan is when the group's lag last rose from what lies between two commits. It is unknown
// unless the past has been rebuilt, and shows that moment with no gap since.
func (t *Trend) BacklogBegan(now time.Time, commitInterval time.Duration) model.Maybe[time.Time] {
	if t.Rebuilt.Len() == 0 || t.Rebuilt.Pending || !now.After(t.Rebuilt.From) {
		return model.Maybe[time.Time]{}
	}
	// Each part has one rebuilt point, at its beginning.
	const maxParts = 1000
	step := t.Rebuilt.Step
	points := int(now.Sub(t.Rebuilt.From)/step) + 1
	parts := min(maxParts, points)
	from := t.Rebuilt.Time(points - parts)
	to := from.Add(time.Duration(parts) * step)
	lags, _ := t.LagGraph().Sample(from, to, parts)
	rates, _ := t.InGraph().Sample(from, to, parts)
	betweenCommits := max(minBacklogRecords, mean(rates)*max(commitInterval, usualCommitInterval).Seconds())

	i := parts - 1
	if !lags[i].Known || lags[i].Value <= backlogFactor*betweenCommits {
		return model.Maybe[time.Time]{}
	}
	for i >= 0 && lags[i].Value > backlogFactor*betweenCommits {
		i--
	}
	if i < 0 || !lags[i].Known {
		return model.Maybe[time.Time]{}
	}
	// A slow rise takes a while to stand out, and may be less from one point to the next than the commits' own rise and fall.
	const recentPoints = 4
	isLower := func(lag model.Maybe[float64]) bool { return lag.Known && lag.Value < lags[i].Value }
	wasRising := func() bool {
		return i > 0 && lags[i-1].Known && slices.ContainsFunc(lags[max(0, i-recentPoints):i], isLower)
	}
	for wasRising() && lags[i].Value > betweenCommits {
		i--
	}
	return model.Some(from.Add(time.Duration(i) * step))
}

// A lag is a backlog beyond backlogFactor times what arrives between two commits, which is at least minBacklogRecords.
// usualCommitInterval is that of Java's and librdkafka's automatic commits.
const (
	backlogFactor       = 3
	minBacklogRecords   = 5
	usualCommitInterval = 5 * time.Second
)

func mean(values []model.Maybe[float64]) float64 {
	sum, count := 0.0, 0.0
	for _, v := range values {
		if v.Known {
			sum, count = sum+v.Value, count+1
		}
	}
	return sum / max(1, count)
}
