package config

import (
	"regexp"
	"slices"
	"strings"

	"lagtop/model/suggest"
)

// This file decides what an error may quote. A forgotten separator puts a
// password in a key, and a wrong indent or a stray backslash puts it in another key's value.

var (
	// userInfo is the user:password@ of a URL or an address.
	userInfo = regexp.MustCompile(`(?s)^.*@`)
	// quotablePart ends where another setting, or a secret, may begin.
	quotablePart = regexp.MustCompile(`(?i)^[^\s=;]*?(password|secret|token)|^[^\s=;]*`)
	// secretSetting is the key of a secret with something after it.
	secretSetting = regexp.MustCompile(`(?i)(password|secret|token|jaas\.config|user\.info)\s*=|(\s(ca_|cert_|key_)?|sasl\.|ssl\.\w+\.)password[^/]+$`)
)

// excerpt is as much of a bad value as an error may quote.
func excerpt(text string) string {
	text = userInfo.ReplaceAllString(text, "...@")
	if part := quotablePart.FindString(text); part != text {
		return part + "..."
	}
	return text
}

// mayHoldSecret is true for secrets, for headers and extensions, and for URLs, which may have a password.
func (k key) mayHoldSecret() bool {
	isURL := k.name == "proxy" || strings.HasSuffix(k.name, "url")
	return k.shape == secret || k.shape == pairs || isURL
}

// runsIntoSecret reports whether a value that messages show, such as a host, a user or a path, has taken in a secret's line.
func (k key) runsIntoSecret(text string) bool {
	return !k.mayHoldSecret() && !isInline(value{text: text}) && secretSetting.MatchString(text)
}

// unknownKey is a key that is not among the known ones.
type unknownKey struct {
	// name is what may be shown of it: all of a misspelt key, the known key at the start of a longer one, or nothing.
	name string
	// lacksSeparator means that name is a known key, and that more follows it.
	lacksSeparator bool
	// hint suggests known keys, if any is near.
	hint string
}

func describeUnknown(typed string, known []string) unknownKey {
	var prefix string
	for _, name := range known {
		if len(name) > len(prefix) && strings.HasPrefix(strings.ToLower(typed), name) {
			prefix = name
		}
	}
	// One letter too many is a typing error. More may be a value.
	longerThan := func(name string) bool { return len(typed) > len(name)+1 }
	u := unknownKey{hint: suggest.Hint(typed, known)}
	switch {
	case prefix != "" && longerThan(prefix):
		u.name, u.lacksSeparator = prefix, true
	case len(slices.DeleteFunc(suggest.Nearest(typed, known), longerThan)) > 0:
		u.name = typed
	}
	return u
}
