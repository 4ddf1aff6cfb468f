package diagnose_test

import (
	"testing"
	"time"

	"lagtop/model"
	"lagtop/model/diagnose"
)

const (
	stalledAlarm = `^critical: stalled \(critical\)`
	stalledMuted = `^ok: stalled \(info\)`
)

func (s *scene) muteFor(kind diagnose.Kind, span time.Duration) {
	now := s.state.Snapshot.Time
	s.mutes = append(s.mutes, diagnose.Mute{Group: s.GroupName, Kind: kind, Since: now, Until: now.Add(span)})
}

// muteUntilChanged mutes the worst finding.
func (s *scene) muteUntilChanged() {
	g := s.state.Groups[0].Current()
	s.mutes = append(s.mutes, diagnose.MuteUntilChanged(g.Group, &g.Findings[0], s.state.Snapshot.Time))
}

func (s *scene) stall() {
	s.stays(minute, calm)
	s.Block(3)
	s.reaches(3*minute, stalledAlarm)
}

func (s *scene) restartLagtop() { s.memory = nil }

func TestMutes(t *testing.T) {
	playAll(t, []scenario{
		{"for a time", nil, func(s *scene) {
			s.stall()
			s.muteFor("", 10*minute)
			s.stays(9*minute, stalledMuted)
			s.reaches(minute+refresh, stalledAlarm)
		}},
		{"one finding leaves the others", nil, func(s *scene) {
			s.stall()
			s.muteFor(diagnose.Stopped, time.Hour)
			s.stays(minute, stalledAlarm)
		}},
		{"never a limit", nil, func(s *scene) {
			s.policy = diagnose.Policy{{Pattern: "*", MaxLag: model.Some[int64](10_000)}}
			s.stall()
			s.muteFor("", time.Hour)
			s.muteFor(diagnose.Threshold, time.Hour)
			s.reaches(5*minute, `^critical: threshold \(critical\).*stalled \(info\)`)
		}},
		{"missing data stays unknown", nil, func(s *scene) {
			s.stall()
			s.muteFor("", time.Hour)
			s.NoCoordinator = true
			s.stays(minute, `^unknown`)
		}},
		{"until it clears, so that the next stall alarms", nil, func(s *scene) {
			s.stall()
			s.muteUntilChanged()
			s.stays(30*minute, stalledMuted)
			s.Unblock(3)
			s.stays(10*minute, calm)
			s.stall()
		}},
		{"until it spreads", nil, func(s *scene) {
			s.stall()
			s.muteUntilChanged()
			s.stays(minute, stalledMuted)
			s.Block(0)
			s.reaches(minute, stalledAlarm)
		}},
		{"it outlasts a restart and an outage", nil, func(s *scene) {
			s.stall()
			s.muteUntilChanged()
			s.restartLagtop()
			s.stays(10*minute, calm)
			s.NoCoordinator = true
			s.stays(minute, calm)
			s.NoCoordinator = false
			s.stays(minute, stalledMuted)
		}},
		{"a later stall is another, though nobody saw the first end", nil, func(s *scene) {
			s.stall()
			s.muteUntilChanged()
			s.Unblock(3)
			s.Run(20 * minute)
			s.Block(3)
			s.Run(20 * minute)
			s.restartLagtop()
			s.reaches(atOnce, stalledAlarm)
		}},
	})
}
