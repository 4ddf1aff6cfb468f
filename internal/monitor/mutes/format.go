package mutes

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"

	"lagtop/model"
	"lagtop/model/diagnose"
)

const version = 1

type document struct {
	Version int          `json:"version"`
	Mutes   []storedMute `json:"mutes"`
}

type storedMute struct {
	Group   string           `json:"group"`
	Finding diagnose.Kind    `json:"finding,omitempty"`
	Since   time.Time        `json:"since"`
	Until   time.Time        `json:"until"`
	While   *storedCondition `json:"while,omitempty"`
}

type storedCondition struct {
	Critical  bool   `json:"critical"`
	Stalled   int    `json:"stalled_partitions,omitempty"`
	Topic     string `json:"topic,omitempty"`
	Partition int32  `json:"partition,omitempty"`
	Offset    *int64 `json:"offset,omitempty"`
}

func encode(mutes []diagnose.Mute) ([]byte, error) {
	d := document{Version: version, Mutes: make([]storedMute, len(mutes))}
	for i, m := range mutes {
		d.Mutes[i] = storedMute{Group: m.Group, Finding: m.Kind, Since: m.Since.UTC(), Until: m.Until.UTC()}
		if c, known := m.While.Get(); known {
			stored := &storedCondition{Critical: c.Severity == diagnose.Critical, Stalled: c.Stalled, Topic: c.Partition.Topic, Partition: c.Partition.Partition}
			if c.Offset.Known() {
				stored.Offset = new(c.Offset.Value())
			}
			d.Mutes[i].While = stored
		}
	}
	data, err := json.MarshalIndent(d, "", "  ")
	return append(data, '\n'), err
}

func decode(data []byte) ([]diagnose.Mute, error) {
	var d document
	err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &d)
	switch {
	case d.Version > version:
		return nil, fmt.Errorf("it is of version %d, and this lagtop reads version %d", d.Version, version)
	case err != nil:
		return nil, fmt.Errorf("it is damaged (%w); delete it to start afresh", err)
	case d.Version != version:
		return nil, fmt.Errorf("it has no version, where this lagtop reads version %d; delete it to start afresh", version)
	}
	mutes := make([]diagnose.Mute, len(d.Mutes))
	for i, m := range d.Mutes {
		mutes[i] = diagnose.Mute{Group: m.Group, Kind: m.Finding, Since: m.Since, Until: m.Until}
		if m.While != nil {
			mutes[i].While = model.Some(m.While.condition())
		}
	}
	return mutes, nil
}

func (s *storedCondition) condition() diagnose.Condition {
	c := diagnose.Condition{Severity: diagnose.Warning, Stalled: s.Stalled, Partition: model.TopicPartition{Topic: s.Topic, Partition: s.Partition}}
	if s.Critical {
		c.Severity = diagnose.Critical
	}
	if s.Offset != nil {
		c.Offset = model.OffsetOf(*s.Offset)
	}
	return c
}
