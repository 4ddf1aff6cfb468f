package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"lagtop/internal/decode"
	"lagtop/internal/decode/filter"
	"lagtop/kafka/admin"
	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/plan"
)

// Preview works out what a request would send, and changes nothing. progress is told, in a phrase, what it waits for.
func (r *Replayer) Preview(ctx context.Context, request plan.ReplayRequest, progress func(string)) (*plan.Replay, error) {
	changes, err := r.journal(ctx)
	if err != nil {
		return nil, err
	}
	p := &plan.Replay{ReplayRequest: request, Records: map[string]*model.RecordSet{}}
	d := &draft{
		plan: p, router: r.newRouter(&p.ReplayRequest), unmatched: slices.Concat(request.Only, request.Except),
		routes: map[[2]model.TopicPartition]*plan.Route{}, topics: map[string]*topicTally{},
	}
	if r.options.Filter != nil {
		d.decoder = r.options.Formats.NewDecoder().Only(r.options.Filter.Fields())
	}
	d.history, err = r.readHistory(ctx, changes, request.Again, progress)
	if err != nil {
		return nil, err
	}
	if err := d.findEnds(ctx); err != nil {
		return nil, err
	}
	if err := r.readCopies(ctx, p, func(c *copied, unusable error) error { return d.consider(ctx, c, unusable) }); err != nil {
		return nil, err
	}
	// A slip in --except would send the very record that was to stay out.
	if len(d.unmatched) > 0 {
		return nil, fmt.Errorf("%s has no record %s", request.From, d.unmatched[0])
	}
	for _, route := range d.routes {
		p.Routes = append(p.Routes, *route)
	}
	slices.SortFunc(p.Routes, func(a, b plan.Route) int { return cmp.Or(a.From.Compare(b.From.TopicPartition), a.To.Compare(b.To)) })
	slices.Sort(p.SentBy)
	d.warnIfForeign(ctx)
	d.warnOfRecords()
	if names := slices.Sorted(maps.Keys(d.topics)); len(names) > 0 {
		d.warnOfTopics(names, r.admin.Readers(ctx, names...))
	}
	return p, context.Cause(ctx)
}

// draft gathers what a plan is made from.
type draft struct {
	*router
	plan    *plan.Replay
	history *history
	decoder *decode.Decoder

	// unmatched are the request's ranges that no record has been in.
	unmatched []plan.RecordRange
	chosen    model.RecordSet
	routes    map[[2]model.TopicPartition]*plan.Route
	topics    map[string]*topicTally
	// dropsHeadersOf names the programs that set the records aside in a topic.
	dropsHeadersOf []string
	// unfiltered are the records on which the filter gave an error, and doubted those that may have been sent.
	unfiltered, doubted tally
}

// tally counts records, and keeps what is to be said of the first.
type tally struct {
	count int64
	first string
}

func (t *tally) add(text string) { t.count, t.first = t.count+1, cmp.Or(t.first, text) }

func (d *draft) warn(format string, args ...any) {
	d.plan.Warnings = append(d.plan.Warnings, fmt.Sprintf(format, args...))
}

// findEnds fixes how much of a topic is read, so that records that fail and come back to it are not sent round again.
func (d *draft) findEnds(ctx context.Context) error {
	if d.plan.From.Topic == "" {
		return nil
	}
	topic, err := d.describe(ctx, d.plan.From.Topic)
	if err != nil {
		return err
	}
	partitions := partitionsOf(topic)
	logs, errs := d.admin.Logs(ctx, partitions)
	for _, p := range partitions {
		if errs[p] != nil {
			return fmt.Errorf("cannot read the log of %s: %s", p, admin.Explain(errs[p]))
		}
		log := logs[p]
		d.plan.Source = append(d.plan.Source, plan.RecordRange{TopicPartition: p, First: log.Start.Value(), Last: log.Stable.Value() - 1})
		if held := log.End.Value() - log.Stable.Value(); held > 0 {
			d.warn("An open transaction holds back the last %s of %s.", format.Count(held, "offset"), p)
		}
	}
	return nil
}

// consider puts a record in the plan, or counts why it is not.
func (d *draft) consider(ctx context.Context, c *copied, unusable error) error {
	p, id := d.plan, c.ID()
	switch chosen, err := d.isChosen(ctx, c); {
	case err != nil:
		return fmt.Errorf("%s: %w", c.place, err)
	case !chosen:
		p.LeftOut++
		return nil
	case unusable != nil && p.To == "":
		return fmt.Errorf("%s: %w; leave it out with --except, or name a topic with --to", c.place, unusable)
	case !c.hasOrigin && p.To == "":
		return fmt.Errorf("%s has no headers of lagtop, Connect or Spring that say where it came from; leave it out with --except, or name a topic with --to", c.place)
	case d.chosen.Contains(id):
		p.Repeated++
		return nil
	}
	d.chosen.Add(id)
	sent, doubted := find(d.history.sent[d.topicFor(c)], id), find(d.history.doubted[d.topicFor(c)], id)
	switch {
	case sent != nil:
		p.SentBefore++
		if !slices.Contains(p.SentBy, sent.change) {
			p.SentBy = append(p.SentBy, sent.change)
		}
	case doubted != nil:
		d.doubted.add(fmt.Sprintf("change %d got no answer, and the log does not tell (%s)", doubted.change, doubted.doubt))
		p.InDoubt++
	}
	if cmp.Or(sent, doubted) != nil && !p.Again {
		return nil
	}
	return d.add(ctx, c)
}

func (d *draft) isChosen(ctx context.Context, c *copied) (bool, error) {
	has := func(r plan.RecordRange) bool { return r.Contains(c.ID()) || r.Contains(c.place) }
	d.unmatched = slices.DeleteFunc(d.unmatched, has)
	wanted := len(d.plan.Only) == 0 || slices.ContainsFunc(d.plan.Only, has)
	if !wanted || slices.ContainsFunc(d.plan.Except, has) {
		return false, nil
	}
	if d.options.Filter == nil {
		return true, nil
	}
	decoded := d.decoder.Decode(ctx, &c.Record)
	for _, field := range []*decode.Field{decoded.Key, decoded.Value} {
		if field.Postponed() || errors.Is(field.Err, decode.ErrNotLookedUp) {
			return false, field.Err
		}
	}
	matches, err := d.options.Filter.Match(ctx, decoded)
	// A search shows a record that it cannot judge. A write leaves it out.
	if _, failed := errors.AsType[filter.Failure](err); failed {
		d.unfiltered.add(fmt.Sprintf("%s: %v", c.ID(), err))
		return false, nil
	}
	return matches, err
}

func (d *draft) add(ctx context.Context, c *copied) error {
	_, to, err := d.route(ctx, c)
	if err != nil {
		return err
	}
	if d.plan.Records[to.Topic] == nil {
		d.plan.Records[to.Topic], d.topics[to.Topic] = new(model.RecordSet), newTopicTally()
	}
	d.plan.Records[to.Topic].Add(c.ID())
	d.topics[to.Topic].add(c, c.Topic == to.Topic)

	key := [2]model.TopicPartition{c.TopicPartition, to}
	if d.routes[key] == nil {
		d.routes[key] = &plan.Route{From: plan.RecordRange{TopicPartition: c.TopicPartition, First: c.Offset, Last: c.Offset}, To: to}
	}
	route := d.routes[key]
	route.From.First, route.From.Last, route.Count = min(route.From.First, c.Offset), max(route.From.Last, c.Offset), route.Count+1

	if c.convention != nil && !slices.Contains(d.dropsHeadersOf, c.convention.name) {
		d.dropsHeadersOf = append(d.dropsHeadersOf, c.convention.name)
	}
	if c.Topic == to.Topic {
		d.warnIfBad(c)
	}
	return nil
}
