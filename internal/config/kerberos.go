package config

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/keytab"

	"lagtop/internal/config/krb5conf"
	"lagtop/kafka/conn"
)

// kerberos reads each file once now, so that a bad one is named with its key.
// The library's errors are never quoted: they print a keytab's bytes.
func (r resolver) kerberos(ctx context.Context, mechanism value) (conn.Login, error) {
	krb5Conf := r.firstOf("sasl.kerberos.config", mechanism, javaProperty(r.getenv, "java.security.krb5.conf"), r.getenv("KRB5_CONFIG"), "/etc/krb5.conf")
	var paths []string
	for _, path := range filepath.SplitList(krb5Conf.text) {
		paths = append(paths, krb5Conf.with(path).path(r.getenv))
	}
	profile, err := krb5conf.Load(paths, func(path string) ([]byte, error) { return readText(ctx, path) })
	if err != nil {
		return nil, krb5Conf.errorf("%w; KRB5_CONFIG names another", err)
	}
	login, err := conn.NewKerberos(profile.ForLibrary(), strings.Join(paths, ":"))
	if err != nil {
		return nil, err
	}
	login.Service = merge(defaults(), r.values)["sasl.kerberos.service_name"].text
	if _, given := r.values["sasl.kerberos.keytab"]; given {
		err = r.useKeytab(ctx, &login, profile.Default("default_realm"))
	} else {
		err = r.useTicketCache(ctx, &login, mechanism, r.defaultTicketCache(profile))
	}
	return login, err
}

// defaultTicketCache is where kinit puts a ticket. If that is no file, one that Java's kinit wrote comes first.
func (r resolver) defaultTicketCache(profile *krb5conf.Profile) string {
	uid := strconv.Itoa(os.Getuid())
	usual := "/tmp/krb5cc_" + uid
	named := strings.NewReplacer("%{uid}", uid, "%{euid}", uid, "%{USERID}", uid, "%{username}", r.getenv("USER"), "%{TEMP}", cmp.Or(r.getenv("TMPDIR"), "/tmp")).
		Replace(profile.Default("default_ccache_name"))
	if _, err := os.Stat(usual); named == "" || err == nil && cacheType(named) != "FILE" {
		return usual
	}
	return named
}

// cacheType is the TYPE of a ticket cache named TYPE:REST.
func cacheType(name string) string {
	if kind, _, typed := strings.Cut(name, ":"); typed && !strings.Contains(kind, "/") {
		return kind
	}
	return "FILE"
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

func (r resolver) useTicketCache(ctx context.Context, login *conn.Kerberos, mechanism value, fallback string) error {
	v := r.firstOf("sasl.kerberos.ticket_cache", mechanism, r.getenv("KRB5CCNAME"), fallback)
	v.text = strings.TrimPrefix(v.text, "FILE:")
	if kind := cacheType(v.text); kind != "FILE" {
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
