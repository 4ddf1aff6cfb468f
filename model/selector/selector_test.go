package selector

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"lagtop/model"
	"lagtop/model/role"
)

func TestMatchAgreesWithARegularExpression(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern := rapid.StringOfN(rapid.RuneFrom([]rune(`aé[/\**?`)), 0, 6, -1).Draw(t, "pattern")
		name := rapid.StringOfN(rapid.RuneFrom([]rune(`aaé[/\`)), 0, 6, -1).Draw(t, "name")
		expression := strings.NewReplacer(`\*`, ".*", `\?`, ".", `\\`, `\\`).Replace(regexp.QuoteMeta(pattern))
		if want := regexp.MustCompile("^" + expression + "$").MatchString(name); Match(pattern, name) != want {
			t.Fatalf("want %v", want)
		}
	})
}

func TestChooses(t *testing.T) {
	const day = 24 * time.Hour
	row := func(topic string, unsubscribed bool) model.Row {
		return model.Row{TopicPartition: model.TopicPartition{Topic: topic}, Unsubscribed: unsubscribed}
	}
	empty := func(name string) *model.Group {
		return &model.Group{Name: name, Status: model.GroupOK, State: model.StateEmpty, Rows: []model.Row{row("orders", false)}}
	}
	groups := []Group{
		{Group: &model.Group{
			Name: "billing", Status: model.GroupOK, State: model.StateStable,
			Members: []model.Member{{Topics: []string{"refunds"}}}, Rows: []model.Row{row("orders", true)},
		}, Role: role.Service, LastActive: model.Some(time.Duration(0))},
		{Group: empty("test-old"), Role: role.Throwaway, Idle: model.Some(9 * day), LastActive: model.Some(9 * day)},
		{Group: empty("test-new"), Idle: model.Some(day), LastActive: model.Some(day)},
		{Group: empty("test-*"), Idle: model.Some(day)},
		{Group: &model.Group{Name: "secret", Status: model.GroupDenied}},
		{Group: &model.Group{Name: "absent", Status: model.GroupNotFound}},
	}
	for name, test := range map[string]struct {
		Selector
		want string
	}{
		"all":                              {Selector{}, "billing test-old test-new test-* secret"},
		"a name is no pattern":             {Selector{Names: []string{"test-*", "absent"}}, "test-* absent"},
		"nor is an exception":              {Selector{Patterns: []string{"test-*"}, Except: []string{"test-*"}}, "test-old test-new"},
		"patterns are alternatives":        {Selector{Patterns: []string{"b*", "*-???"}}, "billing test-old test-new"},
		"a subscription is reading":        {Selector{Topics: []string{"refunds"}}, "billing secret?topics"},
		"a commit left behind is not":      {Selector{Topics: []string{"orders"}}, "test-old test-new test-* secret?topics"},
		"state":                            {Selector{States: []model.GroupState{model.StateStable}}, "billing secret?state"},
		"role":                             {Selector{Roles: []role.Role{role.Throwaway}}, "test-old"},
		"a short lower bound is a doubt":   {Selector{IdleFor: 7 * day}, "test-old test-*?idleness secret?idleness"},
		"a long lower bound is enough":     {Selector{IdleFor: day}, "test-old test-new test-* secret?idleness"},
		"what is ruled out is not a doubt": {Selector{IdleFor: 7 * day, States: []model.GroupState{model.StateDead}, Patterns: []string{"t*"}}, ""},
	} {
		var got []string
		for _, g := range groups {
			if chosen, doubt := test.Chooses(&g); chosen {
				got = append(got, g.Name)
			} else if doubt != "" {
				got = append(got, g.Name+"?"+string(doubt))
			}
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
