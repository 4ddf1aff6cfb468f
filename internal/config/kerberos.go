package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	krb5 "github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/keytab"

	"lagtop/kafka/conn"
)

// kerberos reads each file once now, so that a bad one is named with its key.
// The library's errors are never quoted: they print a keytab's bytes.
func (r resolver) kerberos(ctx context.Context, mechanism value) (conn.Login, error) {
	krb5Conf := r.firstOf("sasl.kerberos.config", mechanism, javaProperty(r.getenv, "java.security.krb5.conf"), r.getenv("KRB5_CONFIG"), "/etc/krb5.conf")
	login := conn.Kerberos{Service: merge(defaults(), r.values)["sasl.kerberos.service_name"].text, Config: krb5Conf.path(r.getenv)}
	text, err := readFile(ctx, login.Config)
	if err != nil {
		return nil, krb5Conf.errorf("%w; KRB5_CONFIG names another", err)
	}
	realms, err := krb5.NewFromString(string(text))
	if err != nil {
		return nil, krb5Conf.errorf("%s: %w", login.Config, err)
	}
	if _, given := r.values["sasl.kerberos.keytab"]; given {
		err = r.useKeytab(ctx, &login, realms.LibDefaults.DefaultRealm)
	} else {
		err = r.useTicketCache(ctx, &login, mechanism)
	}
	return login, err
}

// firstOf is the value under a key, or else the first fallback that is not empty, with the origin of another value.
func (r resolver) firstOf(name string, source value, fallbacks ...string) value {
	if v, given := r.values[name]; given {
		return v
	}
	source.text, source.dir = cmp.Or(fallbacks...), ""
	return source
}

func (r resolver) useKeytab(ctx context.Context, login *conn.Kerberos, defaultRealm string) error {
	v := r.values["sasl.kerberos.keytab"]
	login.Keytab = v.path(r.getenv)
	data, err := readFile(ctx, login.Keytab)
	if err != nil {
		return v.errorf("%w", err)
	}
	keys := keytab.New()
	if !parses(keys.Unmarshal, data) || len(keys.Entries) == 0 {
		return v.errorf("%s is not a keytab", login.Keytab)
	}
	login.User, login.Realm, _ = strings.Cut(r.values["sasl.kerberos.principal"].text, "@")
	first := keys.Entries[0].Principal
	if login.User == "" {
		login.User, login.Realm = strings.Join(first.Components, "/"), first.Realm
	}
	login.Realm = cmp.Or(login.Realm, defaultRealm, first.Realm)
	return nil
}

func (r resolver) useTicketCache(ctx context.Context, login *conn.Kerberos, mechanism value) error {
	v := r.firstOf("sasl.kerberos.ticket_cache", mechanism, r.getenv("KRB5CCNAME"), fmt.Sprintf("/tmp/krb5cc_%d", os.Getuid()))
	v.text = strings.TrimPrefix(v.text, "FILE:")
	if kind, _, typed := strings.Cut(v.text, ":"); typed && !strings.Contains(kind, "/") {
		return v.errorf("lagtop reads a ticket cache only from a file, not %s; export KRB5CCNAME=FILE:$HOME/krb5cc and run kinit", kind)
	}
	login.TicketCache = v.path(r.getenv)
	data, err := readFile(ctx, login.TicketCache)
	if err != nil {
		return v.errorf("%w", readError{errors.New("there is no Kerberos ticket (" + err.Error() + "); run kinit, or name a keytab")})
	}
	var cache credentials.CCache
	if !parses(cache.Unmarshal, data) {
		return v.errorf("%s is not a Kerberos ticket cache", login.TicketCache)
	}
	login.User, login.Realm = cache.GetClientPrincipalName().PrincipalNameString(), cache.GetClientRealm()
	return nil
}

// parses guards the library's parsers, which index past the end of a file that is cut short.
func parses(unmarshal func([]byte) error, data []byte) (ok bool) {
	defer func() { _ = recover() }()
	return unmarshal(data) == nil
}

// javaProperty is a -D option in KAFKA_OPTS, where Kafka's scripts are told of Kerberos and JAAS files.
func javaProperty(getenv func(string) string, name string) (path string) {
	for option := range strings.FieldsSeq(getenv("KAFKA_OPTS")) {
		if text, found := strings.CutPrefix(option, "-D"+name+"="); found {
			path = strings.TrimPrefix(strings.Trim(text, `"'`), "=")
		}
	}
	return path
}
