package config

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"lagtop/internal/config/properties"
)

// takeRegistry reads the settings of Confluent's serializers. It follows the brokers', which those may inherit.
func (f *clientFile) takeRegistry() {
	const prefix = "schema.registry."
	get := func(key string) value { return f.get(prefix+key, key) }
	f.take(registryURL, prefix+"url")
	inherit := func(from, to string) {
		for name, v := range f.values.without(func(name string, _ value) bool { return !strings.HasPrefix(name, from) }) {
			f.values[registryPrefix+to+strings.TrimPrefix(name, from)] = v
		}
	}

	if info := get("basic.auth.user.info"); get("basic.auth.credentials.source").lower() == "sasl_inherit" {
		inherit("sasl.username", "username")
		inherit("sasl.password", "password")
	} else if user, password, both := strings.Cut(info.text, ":"); both {
		f.put("schema_registry.username", info.with(user))
		f.put("schema_registry.password", info.with(password))
	} else if info.text != "" {
		f.fail(info, errors.New("it should be user:password"))
	}

	if get("bearer.auth.credentials.source").lower() == "sasl_oauthbearer_inherit" {
		inherit("sasl.oauth.", "oauth.")
	}
	for _, names := range [][2]string{
		{"token", "token"}, {"token_url", "issuer.endpoint.url"}, {"client_id", "client.id"}, {"client_secret", "client.secret"}, {"scope", "scope"},
	} {
		f.put("schema_registry.oauth."+names[0], get("bearer.auth."+names[1]))
	}
	var headers []string
	var at value
	for _, names := range [][2]string{{"target-sr-cluster", "logical.cluster"}, {"Confluent-Identity-Pool-Id", "identity.pool.id"}} {
		if v := get("bearer.auth." + names[1]); v.text != "" {
			headers, at = append(headers, names[0]+"="+v.text), v
		}
	}
	f.put("schema_registry.headers", at.with(strings.Join(headers, ",")))

	secured := *f
	secured.entries, secured.values = map[string]properties.Entry{}, values{}
	for key, entry := range f.entries {
		if rest, ours := strings.CutPrefix(key, prefix); ours {
			secured.entries[rest] = entry
		}
	}
	secured.takeTLS(value{})
	for name, v := range secured.values {
		v.name = prefix + v.name
		if slices.ContainsFunc(registryKeys(), func(k key) bool { return k.name == registryPrefix+name }) {
			f.values[registryPrefix+name] = v
		}
	}
	f.err = cmp.Or(f.err, secured.err)
}
