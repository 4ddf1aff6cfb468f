package config

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"lagtop/internal/config/properties"
	"lagtop/model/format"
	"lagtop/model/suggest"
)

// takenOptions has a key of config.yaml, and then the login modules' options that set it.
// Those that start with "oauth." are Strimzi's, and those with "aws" MSK's.
func takenOptions() [][]string {
	return [][]string{
		{"sasl.username", "username"},
		{"sasl.password", "password"},
		{"sasl.oauth.token", "oauth.access.token"},
		{"sasl.oauth.token_file", "oauth.access.token.location"},
		{"sasl.oauth.token_url", "oauth.token.endpoint.uri"},
		{"sasl.oauth.client_id", "clientId", "oauth.client.id"},
		{"sasl.oauth.client_secret", "clientSecret", "oauth.client.secret"},
		{"sasl.oauth.scope", "scope", "oauth.scope"},
		{"sasl.oauth.audience", "oauth.audience"},
		{"sasl.oauth.ca", "ssl.truststore.location", "ssl.truststore.certificates", "oauth.ssl.truststore.location", "oauth.ssl.truststore.certificates"},
		{"sasl.oauth.ca_password", "ssl.truststore.password", "oauth.ssl.truststore.password"},
		{"sasl.oauth.unsecured_subject", "unsecuredLoginStringClaim_sub"},
		{"sasl.kerberos.service_name", "serviceName"},
		{"sasl.kerberos.principal", "principal"},
		{"sasl.kerberos.ticket_cache", "ticketCache"},
		{"sasl.aws.profile", "awsProfileName"},
		{"sasl.aws.role_arn", "awsRoleArn"},
		{"sasl.aws.role_session_name", "awsRoleSessionName"},
		{"sasl.aws.role_external_id", "awsRoleExternalId"},
		{"sasl.aws.sts_region", "awsStsRegion"},
		{"sasl.aws.access_key_id", "awsRoleAccessKeyId"},
		{"sasl.aws.secret_access_key", "awsRoleSecretAccessKey"},
		{"sasl.aws.session_token", "awsRoleSessionToken"},
	}
}

const (
	// otherOptions are read apart from the table, or tune what lagtop does its own way.
	otherOptions = `
		tokenauth useKeyTab keyTab useTicketCache storeKey doNotPrompt renewTGT renewTicket refreshKrb5Config isInitiator client debug
		useFirstPass tryFirstPass storePass clearPass ssl.truststore.type ssl.protocol unsecuredLoginLifetimeSeconds
		awsDebugCreds awsMaxRetries awsMaxBackOffTimeMs awsAddDefaultProviders
		oauth.ssl.truststore.type oauth.ssl.secure.random.implementation oauth.config.id oauth.enable.metrics
		oauth.access.token.is.jwt oauth.tokens.not.jwt oauth.max.token.expiry.seconds oauth.include.accept.header
		oauth.connect.timeout.seconds oauth.read.timeout.seconds oauth.http.retries oauth.http.retry.pause.millis
		oauth.username.claim oauth.username.prefix oauth.fallback.username.claim oauth.fallback.username.prefix`

	// otherGrants get a token in a way that lagtop cannot. Going on without them could log in as somebody else.
	otherGrants = `
		oauth.refresh.token oauth.refresh.token.location oauth.password.grant.username oauth.password.grant.password
		oauth.client.assertion oauth.client.assertion.location`
)

// ignoredOptions is where values keep the warning about a login's options, so that it is dropped with the login.
const ignoredOptions = "sasl.ignored_options"

// loginModule is the file's JAAS line, or else the JAAS file that Kafka's scripts would use.
func (f *clientFile) loginModule() (properties.Module, value) {
	if line := f.get("sasl.jaas.config"); line.text != "" {
		module, err := properties.JAASLine(line.text)
		f.fail(line, err)
		return module, line
	}
	path := javaProperty(f.getenv, "java.security.auth.login.config")
	if path == "" || f.origin.dir != "" || isLibrdkafka(slices.Collect(maps.Values(f.entries))) {
		return properties.Module{}, value{}
	}
	at := value{origin: origin{file: path, name: "named by KAFKA_OPTS"}}
	text, err := readText(f.ctx, path)
	f.fail(at, err)
	module, err := properties.JAASFile(string(text))
	f.fail(at, err)
	return module, at
}

func (f *clientFile) takeJAAS(mechanism value) {
	module, at := f.loginModule()
	option := func(names ...string) value {
		for _, name := range names {
			if text, set := module.Options[name]; set {
				v := at.with(text)
				v.name += ": " + name
				return v
			}
		}
		return value{}
	}
	if v := option("tokenauth"); v.lower() == "true" {
		f.err = cmp.Or(f.err, v.errorf("lagtop cannot log in with a delegation token"))
	}
	if _, hasUser := module.Options["username"]; hasUser && mechanism.name == "security.protocol" {
		f.err = cmp.Or(f.err, at.errorf("a user name and password need sasl.mechanism too: PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512"))
	}
	if v := option(strings.Fields(otherGrants)...); v.text != "" {
		f.values[otherGrant] = v.with("true")
	}
	known := strings.Fields(otherOptions + otherGrants)
	for _, names := range takenOptions() {
		f.put(names[0], option(names[1:]...))
		known = append(known, names[1:]...)
	}
	if option("useKeyTab").lower() == "true" {
		f.put("sasl.kerberos.keytab", option("keyTab"))
	}
	var extensions, unknown []string
	for _, name := range slices.Sorted(maps.Keys(module.Options)) {
		if match := extensionOption.FindStringSubmatch(name); match != nil {
			extensions = append(extensions, match[1]+"="+module.Options[name])
		} else if !slices.Contains(known, name) {
			unknown = append(unknown, name)
		}
	}
	f.put("sasl.oauth.extensions", at.with(strings.Join(extensions, ",")))
	if len(unknown) > 0 {
		f.values[ignoredOptions] = at.with(describeIgnored(unknown, known))
	}
}

// otherGrant is where values keep an option of otherGrants. It matters only if no ready token is given.
const otherGrant = "sasl.oauth.other_grant"

var (
	extensionOption = regexp.MustCompile(`^(?:extension_|oauth\.sasl\.extension\.)(.*)`)
	// optionName tells a name from the rest of a password that lost its quotes.
	optionName = regexp.MustCompile(`^[a-zA-Z][a-zA-Z._]{2,60}$`)
)

func describeIgnored(unknown, known []string) string {
	for i, name := range unknown {
		if !optionName.MatchString(name) {
			unknown[i] = "one whose name may be part of a secret"
		}
	}
	if len(unknown) == 1 {
		return fmt.Sprintf("a login option is not understood, and is ignored: %s%s", unknown[0], suggest.Hint(unknown[0], known))
	}
	return "login options are not understood, and are ignored: " + format.List(unknown, 8)
}

// warnings are sentences about settings that have no effect.
func (v values) warnings() []string {
	if ignored, given := v[ignoredOptions]; given {
		return []string{ignored.String() + ": " + ignored.text}
	}
	return nil
}
