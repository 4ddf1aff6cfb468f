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

	pool := get("bearer.auth.identity.pool.id")
	if get("bearer.auth.credentials.source").lower() == "sasl_oauthbearer_inherit" {
		inherit("sasl.oauth.", "oauth.")
		pool = cmp.Or(pool, f.values.identityPool())
	}
	for _, names := range [][2]string{
		{"token", "token"}, {"token_url", "issuer.endpoint.url"}, {"client_id", "client.id"}, {"client_secret", "client.secret"}, {"scope", "scope"},
	} {
		f.put("schema_registry.oauth."+names[0], get("bearer.auth."+names[1]))
	}
	var headers []string
	var at value
	if cluster := get("bearer.auth.logical.cluster"); cluster.text != "" {
		headers, at = append(headers, "target-sr-cluster="+cluster.text), cluster
	}
	if pool.text != "" {
		headers, at = append(headers, "Confluent-Identity-Pool-Id="+pool.text), pool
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

// identityPool is the one that the brokers' login names to Confluent Cloud.
func (v values) identityPool() value {
	const name = "sasl.oauth.extensions"
	return v[name].with(get(v, name, parsePairs)["identityPoolId"])
}
