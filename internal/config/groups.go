package config

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"lagtop/model"
	"lagtop/model/diagnose"
	"lagtop/model/role"
)

func readPolicy(n node) (diagnose.Policy, error) {
	if n.Kind != yaml.SequenceNode && !n.isNull() {
		return nil, n.errorf(`it should be a list, with entries that start "- match:"`)
	}
	var policy diagnose.Policy
	for _, item := range n.Content {
		limits, err := readLimits(n.child("", item.Line, item))
		if err != nil {
			return nil, err
		}
		policy = append(policy, limits)
	}
	return policy, nil
}

func readLimits(entry node) (limits diagnose.Limits, _ error) {
	fields, err := entry.fields()
	if err != nil {
		return limits, err
	}
	for _, field := range fields {
		text, err := field.text(single)
		if err != nil {
			return limits, err
		}
		switch field.key {
		case "match":
			limits.Pattern = text
		case "max_lag":
			limits.MaxLag, err = known(parseCount(text))
		case "max_age":
			limits.MaxAge, err = known(parseDuration(text))
		case "min_members":
			limits.MinMembers, err = known(parseCount(text))
		case "max_silence":
			limits.MaxSilence, err = known(parseDuration(text))
		case "mute":
			limits.Mute, err = known(parseBool(text))
		case "role":
			limits.Stated.Role, err = role.Parse(text)
		case "runs_every":
			limits.Stated.RunsEvery, err = parseDuration(text)
		default:
			return limits, field.unknown(append([]string{"match"}, limitKeys()...))
		}
		if err != nil {
			return limits, field.errorf("%w", err)
		}
	}
	if limits.Pattern == "" || len(fields) < 2 {
		return limits, entry.errorf("each entry needs match, and at least one of %s", strings.Join(limitKeys(), ", "))
	}
	if stated := &limits.Stated; stated.RunsEvery > 0 {
		if stated.Role != "" && stated.Role != role.Batch {
			return limits, entry.errorf("runs_every is for a batch job, but the role is %s", stated.Role)
		}
		stated.Role = role.Batch // so that no later entry gives it another
	}
	return limits, nil
}

// limitKeys are what an entry can say of the groups that it matches.
func limitKeys() []string {
	return []string{"max_lag", "max_age", "min_members", "max_silence", "mute", "role", "runs_every"}
}

func known[T any](value T, err error) (model.Maybe[T], error) { return model.Some(value), err }
