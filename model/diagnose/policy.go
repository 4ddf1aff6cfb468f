package diagnose

import (
	"cmp"
	"strings"
	"time"

	"lagtop/model"
	"lagtop/model/role"
)

// Limits are what the user expects of the groups that match a pattern.
type Limits struct {
	// Pattern is a group's name, in which * stands for any text.
	Pattern    string
	MaxLag     model.Maybe[int64]
	MaxAge     model.Maybe[time.Duration]
	MinMembers model.Maybe[int64]
	// MaxSilence is how long a topic that the group reads may get no input.
	MaxSilence model.Maybe[time.Duration]
	// Mute turns the group's findings into information, but for those about the limits above.
	Mute model.Maybe[bool]
	// Stated beats what is inferred of the group's role.
	Stated role.Stated
	// MustRun means that the group is expected to run on its own schedule, whatever its role.
	MustRun bool
}

// Policy is a list of limits. For each setting, the first entry that matches and has it wins.
// An entry that mutes a group also exempts it from the limits of the entries after it.
type Policy []Limits

// For returns the limits of one group. They have no pattern.
func (p Policy) For(group string) Limits {
	var limits Limits
	for _, entry := range p {
		if !matches(entry.Pattern, group) {
			continue
		}
		if !limits.Mute.Value {
			fill(&limits.MaxLag, entry.MaxLag)
			fill(&limits.MaxAge, entry.MaxAge)
			fill(&limits.MinMembers, entry.MinMembers)
			fill(&limits.MaxSilence, entry.MaxSilence)
		}
		fill(&limits.Mute, entry.Mute)
		limits.Stated.Role = cmp.Or(limits.Stated.Role, entry.Stated.Role)
		limits.Stated.RunsEvery = cmp.Or(limits.Stated.RunsEvery, entry.Stated.RunsEvery)
		limits.MustRun = limits.MustRun || entry.MustRun
	}
	return limits
}

func fill[T any](setting *model.Maybe[T], from model.Maybe[T]) {
	if !setting.Known {
		*setting = from
	}
}

// matches knows only *, since a group's name may hold any other character of a glob.
func matches(pattern, name string) bool {
	prefix, rest, wild := strings.Cut(pattern, "*")
	if !wild {
		return pattern == name
	}
	name, ok := strings.CutPrefix(name, prefix)
	for ok {
		var part string
		if part, rest, wild = strings.Cut(rest, "*"); !wild {
			return strings.HasSuffix(name, part)
		}
		_, name, ok = strings.Cut(name, part)
	}
	return false
}
