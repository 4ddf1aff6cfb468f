package mute_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"lagtop/internal/testkit/parttest"
	"lagtop/model/diagnose"
	"lagtop/tui/screen/mute"
)

// store notes what it is asked, as "group finding length" or "lift group".
type store struct {
	asked []string
	err   error
}

func (s *store) Add(_ string, mutes []diagnose.Mute) error {
	for _, m := range mutes {
		length := m.Until.Sub(m.Since).String()
		if m.While.Known {
			length = "unchanged"
		}
		s.asked = append(s.asked, fmt.Sprint(m.Group, " ", m.Kind, " ", length))
	}
	return s.err
}

func (s *store) Lift(_ string, groups []string) error {
	s.asked = append(s.asked, "lift "+strings.Join(groups, " "))
	return s.err
}

func newHost(t *testing.T) *parttest.Host {
	h := parttest.New(t)
	h.Current = parttest.State(parttest.Snapshot(h.Clock,
		parttest.Group("billing", "orders", nil, 9), parttest.Group("calm", "orders", nil, 0), parttest.Group("quiet", "orders", nil, 0)))
	h.Current.Group("billing").Findings = []diagnose.Finding{
		{Kind: diagnose.Stopped, Severity: diagnose.Critical}, {Kind: diagnose.Threshold, Severity: diagnose.Critical},
		{Kind: diagnose.RetentionRisk, Severity: diagnose.Warning}, {Kind: diagnose.IdleMembers, Severity: diagnose.Info},
	}
	h.Current.Group("quiet").Mutes = []diagnose.Mute{{Group: "quiet"}}
	return h
}

func TestWhatTheKeysMute(t *testing.T) {
	for _, c := range []struct {
		scenario, groups, keys string
		want                   []string
		notice                 string
	}{
		{"every alarm but a limit", "billing", "enter", []string{"billing stopped unchanged", "billing retention-risk unchanged"}, "Muted billing until it changes."},
		{"one finding for a time", "billing", "j j j right right enter", []string{"billing retention-risk 4h0m0s"}, `Muted "retention risk" of billing for 4h.`},
		{"no finding, so no change to wait for", "calm", "enter", []string{"calm  1h0m0s"}, "Muted calm for 1h."},
		{"a time of one's own", "calm", "l l l l enter 20m enter", []string{"calm  20m0s"}, "Muted calm for 20m."},
		{"several groups", "billing calm gone", "right enter", []string{"billing  1h0m0s", "calm  1h0m0s"}, "Muted 2 groups for 1h."},
		{"only those with the finding", "calm billing", "j enter", []string{"billing stopped unchanged"}, `Muted "stopped" of billing until`},
		{"lifting comes first", "quiet", "enter", []string{"lift quiet"}, "Lifted the mutes of quiet."},
	} {
		t.Run(c.scenario, func(t *testing.T) {
			h, s := newHost(t), &store{}
			mute.Ask(h, s, strings.Fields(c.groups)...)
			h.Press(strings.Fields(c.keys)...)
			h.Until(func() bool { return h.Notice != "" })
			if !slices.Equal(s.asked, c.want) || !strings.HasPrefix(h.Notice, c.notice) || h.Refreshes != 1 {
				t.Errorf("stored %q, said %q, refreshed %d times", s.asked, h.Notice, h.Refreshes)
			}
		})
	}
}

func TestABadTimeAndAFailedWriteAreReported(t *testing.T) {
	h := newHost(t)
	mute.Ask(h, &store{err: errors.New("disk full")}, "calm")
	h.Press("l", "l", "l", "l", "enter", "soon", "enter")
	h.Sees("not a length of time")
	h.Press("ctrl+u", "400d", "enter")
	h.Sees("the longest is 90d")
	h.Press("ctrl+u", "1h", "enter")
	h.Until(func() bool { return h.Notice == "Not muted: disk full" })
}
