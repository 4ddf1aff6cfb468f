package confirmed

import (
	"testing"
	"time"
)

var noon = time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)

func refused() Outcome { return Outcome{Summary: "Refused.", Failed: true} }

func TestAnOutcomeIsToldOnlyOnceItCouldBeRead(t *testing.T) {
	type frame struct {
		second  int
		covered bool
	}
	for name, tc := range map[string]struct {
		frames []frame
		told   bool
	}{
		"never drawn":              {nil, false},
		"drawn as the user quits":  {[]frame{{0, false}}, false},
		"on screen for a second":   {[]frame{{0, false}, {1, false}}, true},
		"under a dialog":           {[]frame{{0, true}, {60, true}}, false},
		"a dialog has just closed": {[]frame{{0, false}, {1, true}, {60, false}}, false},
	} {
		t.Run(name, func(t *testing.T) {
			var writes Writes
			w := writes.Start("Commit for billing", refused)
			w.Wait()
			w.Post()
			for _, f := range tc.frames {
				if shown := writes.Banner(noon.Add(time.Duration(f.second)*time.Second), 3, f.covered); len(shown) != 1 {
					t.Fatalf("at second %d the banner has %v", f.second, shown)
				}
			}
			writes.Settle("staging", func(string) {})
			if untold := writes.Untold(); (len(untold) == 0) != tc.told {
				t.Errorf("untold: %v", untold)
			}
		})
	}
}

func TestAWriteOutlivesItsScreenAndIsShownOnTheNext(t *testing.T) {
	var writes Writes
	answer := make(chan Outcome)
	writes.Start("Commit for billing", func() Outcome { return <-answer })
	if shown := writes.Banner(noon, 3, false); shown != nil {
		t.Errorf("before the answer the banner has %v", shown)
	}
	go func() { answer <- refused() }()
	writes.Settle("staging", func(string) {})
	if shown := writes.Banner(noon, 3, false); len(shown) != 1 || shown[0].Title != "Commit for billing on staging" || !shown[0].Failed {
		t.Errorf("the next screen has %v", shown)
	}
}

func TestOutcomesTakeTurnsInAFullBanner(t *testing.T) {
	var writes Writes
	writes.Start("first", refused)
	writes.Start("second", refused)
	writes.Settle("staging", func(string) {})
	for _, at := range []time.Duration{0, ReadingTime} {
		writes.Banner(noon.Add(at), 1, false)
	}
	if shown := writes.Banner(noon.Add(2*failureLife), 1, false); len(shown) != 1 || shown[0].Title != "second on staging" || len(writes.Untold()) != 1 {
		t.Errorf("the banner has %v, and untold is %v", shown, writes.Untold())
	}
}
