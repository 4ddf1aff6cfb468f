package plan

import (
	"fmt"

	"lagtop/model"
	"lagtop/model/format"
)

// Warn adds what the user should know about changing that group in this way.
func (p *Plan) Warn(g *model.Group) {
	warn := func(format string, args ...any) { p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...)) }
	if uncounted := p.Partitions(func(m *Move) bool { return !m.Old.Known && !m.Counted() }); len(uncounted) > 0 && len(uncounted) < len(p.Moves) {
		warn("There is no commit yet on %s, so nothing there is counted as skipped or read again.", brief(uncounted))
	}
	unpositioned := p.Partitions(func(m *Move) bool {
		return !m.LeftAlone && (!m.New.Known || m.To().Value() != m.New.Value.Offset)
	})
	if len(unpositioned) > 0 {
		warn("On %s a consumer will start where its auto.offset.reset says: at the end, by default.", brief(unpositioned))
	}
	if lost := p.Partitions((*Move).LosesMetadata); len(lost) > 0 {
		warn("This drops the metadata of the commit on %s, where a consumer may keep state, as Kafka Streams does its stream time. Undo puts it back.", brief(lost))
	}
	if a := &p.Activity; a.mayStillBeRunning() {
		warn("The group last committed %s ago. A consumer that commits without joining, as Flink does, would overwrite this change.", format.Duration(a.Last.Sub(a.LastCommit)))
	}
	switch {
	case g.Status == model.GroupNotFound:
		warn("The group does not exist, and will be created.")
	case p.Mode == Delete && g.MembersHidden:
		warn("The group reads topics that you may not describe. Its offsets there cannot be journalled, so undo will not bring them back.")
	case p.Mode == Delete:
	case g.Type == model.TypeStreams:
		warn("This moves offsets only. The streams application's state stores stay as they are.")
	case g.Type == model.TypeClassic && g.ProtocolType == model.ProtocolConsumer && g.State == model.StateEmpty:
		warn("The offsets still expire as before, offsets.retention.minutes (7 days by default) after the last member left.")
	}
}

// brief names sorted partitions, or counts them if that would be long.
func brief(partitions []model.TopicPartition) string {
	const maxLength = 60
	if text := model.FormatPartitions(partitions); len(text) <= maxLength || len(partitions) == 1 {
		return text
	}
	return format.Count(len(partitions), "partition")
}

// Differences says, in sentences, what is not as it was in the preview.
func (p *Plan) Differences(preview *Plan) (notes []string) {
	var moved, lostMetadata []model.TopicPartition
	for i := range p.Moves {
		m := &p.Moves[i]
		at, previewed := preview.find(m.TopicPartition)
		if !previewed {
			continue
		}
		seen := &preview.Moves[at]
		if !sameOffset(m.Old, seen.Old) {
			moved = append(moved, m.TopicPartition)
		}
		if m.LosesMetadata() && !seen.LosesMetadata() {
			lostMetadata = append(lostMetadata, m.TopicPartition)
		}
	}
	if len(moved) > 0 {
		notes = append(notes, fmt.Sprintf("The commits on %s had moved since the preview. The targets stayed as previewed.", brief(moved)))
	}
	if len(lostMetadata) > 0 {
		notes = append(notes, fmt.Sprintf("The commits on %s had metadata by then, which is dropped. Undo puts it back.", brief(lostMetadata)))
	}
	return notes
}
