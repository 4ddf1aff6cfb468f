package diagnose

import (
	"testing"
	"time"

	"lagtop/model"
)

func TestPatterns(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		pattern, name string
		want          bool
	}{
		{"billing", "billing", true}, {"billing", "billing-eu", false}, {"*", "a/b", true}, {"bill*", "billing", true},
		{"*-eu", "billing-eu", true}, {"*-eu", "billing-eu-2", false}, {"a*b*c", "a-c-b-c", true}, {"a*a", "a", false},
		{"[x]?", "[x]?", true}, {"[x]?", "xy", false},
	} {
		if got := matches(c.pattern, c.name); got != c.want {
			t.Errorf("%q matches %q: %t", c.pattern, c.name, got)
		}
	}
}

func TestTheFirstEntryWithASettingWins(t *testing.T) {
	t.Parallel()
	got := Policy{
		{Pattern: "search", MaxLag: model.Some[int64](1)},
		{Pattern: "billing", MaxLag: model.Some[int64](0), Mute: model.Some(false)},
		{Pattern: "*", MaxLag: model.Some[int64](500), MaxAge: model.Some(time.Minute), Mute: model.Some(true)},
	}.For("billing")
	if want := (Limits{MaxLag: model.Some[int64](0), MaxAge: model.Some(time.Minute), Mute: model.Some(false)}); got != want {
		t.Errorf("got %+v", got)
	}
}

func TestAMuteExemptsOnlyFromLaterLimits(t *testing.T) {
	t.Parallel()
	mute, limit := Limits{Pattern: "scratch-*", Mute: model.Some(true)}, Limits{Pattern: "*", MaxLag: model.Some[int64](500)}
	if got := (Policy{mute, limit}).For("scratch-1"); got.MaxLag.Known {
		t.Errorf("a limit after the mute applies: %+v", got)
	}
	if got := (Policy{limit, mute}).For("scratch-1"); !got.MaxLag.Known || !got.Mute.Value {
		t.Errorf("a limit before the mute is lost: %+v", got)
	}
}
