package config

import (
	"cmp"
	"slices"
	"strings"

	"lagtop/kafka/conn"
)

// key describes one setting.
type key struct {
	// name is its place in config.yaml, from which its variable and its flag follow.
	name  string
	scope scope
	shape shape
	// fallback is the default, where that is more than "not set".
	fallback string
	// check rejects bad text. Only a key that cannot hold a secret may quote it.
	check func(string) error
	// help is set if there is a flag. A word in backquotes names the flag's value.
	help string
}

// scope is what a setting belongs to. The zero scope is one context's brokers, and is never inherited.
type scope int

const (
	// globalScope settings at the top of the file hold for each context that does not set them.
	globalScope scope = iota + 1
	// invocationScope settings choose among the others.
	invocationScope
)

// shape is how a setting is written in YAML. Elsewhere a list is "a,b", and pairs are "a=1,b=2".
type shape int

const (
	single shape = iota
	toggle
	list
	pairs
	// secret is single, and also takes the suffix of each [form].
	secret
)

const mechanismIAM = "AWS_MSK_IAM"

// Mechanisms are the values of sasl.mechanism.
func Mechanisms() []string {
	return []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER", "GSSAPI", mechanismIAM}
}

func keys() []key {
	return append([]key{
		{name: "config", scope: invocationScope, help: "read this `file` instead of ~/.config/lagtop/config.yaml"},
		{name: "context", scope: invocationScope, help: "use the cluster of this `name` in the config file"},

		{name: "interval", scope: globalScope, fallback: "2s", check: checks(parseInterval), help: "the `duration` from one refresh to the next"},
		{name: "timeout", scope: globalScope, fallback: "10s", check: checks(parseDuration), help: "the longest `duration` that one broker may keep lagtop waiting"},
		{name: "read_only", scope: globalScope, shape: toggle, check: checks(parseBool), help: "never join a group or change an offset"},
		{name: "state_dir", scope: globalScope, help: "`directory` for the journal, mutes, the cache and recordings (default ~/.local/state/lagtop)"},
		{name: "log_file", scope: globalScope, help: "append a debug log to this `file`"},
		{name: "client_id", scope: globalScope, fallback: "lagtop"},

		{name: "bootstrap_server", shape: list, fallback: "localhost:9092", check: checks(parseBrokers), help: "brokers to start from, as `host:port,...`"},
		{name: "command_config", help: "connect as this Java or librdkafka properties `file` says"},
		{name: "color", check: oneOf("red", "green", "yellow", "blue", "magenta", "cyan", "white", "black")},
		{name: "proxy", check: checks(parseProxy), help: "reach the cluster through `socks5://host:port`, as opened by ssh -D"},
		{name: "address_map", shape: pairs, check: checks(parseAddressMap), help: "reach brokers at other addresses: `advertised=reachable,...`"},
		{name: "kafka_version", check: checks(conn.ParseRelease), help: "send nothing newer than this Kafka `release` knows (only for proxies)"},

		{name: "tls.enabled", shape: toggle, check: checks(parseBool), help: "use TLS"},
		{name: "tls.verify", fallback: "full", check: oneOf("full", "ca", "none")},
		{name: "tls.ca", help: "trust the authorities in this PEM, JKS or PKCS12 `file`"},
		{name: "tls.ca_password", shape: secret},
		{name: "tls.cert", help: "present the client certificate in this PEM, JKS or PKCS12 `file`"},
		{name: "tls.cert_password", shape: secret},
		{name: "tls.key", help: "PEM `file` with the client certificate's key, if that is apart"},
		{name: "tls.key_password", shape: secret},

		{name: "sasl.mechanism", check: oneOf(Mechanisms()...), help: "log in by this `mechanism`: " + strings.Join(Mechanisms(), ", ")},
		{name: "sasl.username", help: "log in as this `user`"},
		{name: "sasl.password", shape: secret},
		{name: "sasl.oauth.token", shape: secret},
		{name: "sasl.oauth.token_url", check: checks(parseEndpoint)},
		{name: "sasl.oauth.client_id"},
		{name: "sasl.oauth.client_secret", shape: secret},
		{name: "sasl.oauth.scope"},
		{name: "sasl.oauth.audience"},
		{name: "sasl.oauth.ca"},
		{name: "sasl.oauth.ca_password", shape: secret},
		{name: "sasl.oauth.extensions", shape: pairs, check: checks(parsePairs)},
		{name: "sasl.oauth.unsecured_subject"},
		{name: "sasl.kerberos.service_name", fallback: "kafka"},
		{name: "sasl.kerberos.principal"},
		{name: "sasl.kerberos.keytab"},
		{name: "sasl.kerberos.ticket_cache"},
		{name: "sasl.kerberos.config"},
		{name: "sasl.aws.region"},
		{name: "sasl.aws.profile"},
		{name: "sasl.aws.access_key_id"},
		{name: "sasl.aws.secret_access_key", shape: secret},
		{name: "sasl.aws.session_token", shape: secret},
		{name: "sasl.aws.role_arn"},
		{name: "sasl.aws.role_session_name"},
		{name: "sasl.aws.role_external_id"},
		{name: "sasl.aws.sts_region"},
	}, registryKeys()...)
}

func defaults() values {
	v := values{}
	for _, k := range keys() {
		if k.fallback != "" {
			v[k.name] = value{text: k.fallback, scope: k.scope}
		}
	}
	return v
}

// form says whether a secret's text is the secret, or names its source. It is the suffix of the key.
type form string

const (
	literal     form = ""
	fromFile    form = "_file"
	fromCommand form = "_command"
	fromEnv     form = "_env"
)

// keyVariant is a key in one of its forms.
type keyVariant struct {
	key
	form form
}

func keyVariants() []keyVariant {
	flagHelp := map[string]string{
		"sasl.password_file":    "read the password from this `file` (or set LAGTOP_SASL_PASSWORD, or be asked)",
		"sasl.password_command": "take the password from this shell `command`",
	}
	var all []keyVariant
	for _, k := range keys() {
		all = append(all, keyVariant{k, literal})
		if k.shape == secret {
			for _, f := range []form{fromFile, fromCommand, fromEnv} {
				k.help = flagHelp[k.name+string(f)]
				all = append(all, keyVariant{k, f})
			}
		}
	}
	return all
}

func findVariant(name string) (keyVariant, bool) {
	all := keyVariants()
	if i := slices.IndexFunc(all, func(s keyVariant) bool { return s.String() == name }); i >= 0 {
		return all[i], true
	}
	return keyVariant{}, false
}

func (s keyVariant) String() string { return s.name + string(s.form) }

func (s keyVariant) words(separator string) string {
	name := strings.ReplaceAll(strings.TrimSuffix(strings.TrimSuffix(s.String(), ".enabled"), ".url"), ".", "_")
	return strings.ReplaceAll(name, "_", separator)
}

func (s keyVariant) flag() string     { return s.words("-") }
func (s keyVariant) variable() string { return "LAGTOP_" + strings.ToUpper(s.words("_")) }

// Flag is a flag that every command takes. None takes a secret.
type Flag struct {
	Name, Help, Default string
	// Toggle flags need no value. List flags may be repeated, and their texts are joined by commas.
	Toggle, List bool
}

// Flags lists the flags that [Load] takes.
func Flags() []Flag {
	var flags []Flag
	for _, s := range keyVariants() {
		if s.help != "" {
			flags = append(flags, Flag{Name: s.flag(), Help: s.help, Default: s.fallback, Toggle: s.shape == toggle, List: s.shape == list || s.shape == pairs})
		}
	}
	slices.SortFunc(flags, func(a, b Flag) int { return cmp.Compare(a.Name, b.Name) })
	return flags
}
