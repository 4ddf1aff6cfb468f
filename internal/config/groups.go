package config

import (
	"go.yaml.in/yaml/v3"

	"lagtop/model"
	"lagtop/model/diagnose"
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
		case "mute":
			limits.Mute, err = known(parseBool(text))
		default:
			return limits, field.unknown([]string{"match", "max_lag", "max_age", "mute"})
		}
		if err != nil {
			return limits, field.errorf("%w", err)
		}
	}
	if limits.Pattern == "" || len(fields) < 2 {
		return limits, entry.errorf("each entry needs match, and at least one of max_lag, max_age and mute")
	}
	return limits, nil
}

func known[T any](value T, err error) (model.Maybe[T], error) { return model.Some(value), err }
