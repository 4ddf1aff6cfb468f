package krb5conf

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	krb5 "github.com/jcmturner/gokrb5/v8/config"
	"golang.org/x/net/dns/dnsmessage"
)

// load writes the files to a new current directory, and gives what the library makes of those in list.
func load(t *testing.T, list string, files map[string]string) (*krb5.Config, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		_ = os.MkdirAll(filepath.Dir(name), 0o700) // writing fails too
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	profile, err := Load(filepath.SplitList(list), os.ReadFile)
	if err != nil {
		return nil, err
	}
	return krb5.NewFromString(profile.ForLibrary())
}

func realm(kdc string) string { return "[realms]\n A.TEST = {\n  kdc = " + kdc + "\n }\n" }

const stock = `# as RHEL 9 installs it
includedir conf.d/

[logging]
    default = FILE:/var/log/krb5libs.log

[libdefaults]
    dns_lookup_realm = false
    ticket_lifetime = 24h
    renew_lifetime = 7d
    forwardable = true
    dns_canonicalize_hostname = fallback
    qualify_shortname = ""
    default_ccache_name = KEYRING:persistent:%{uid}

[realms]

[domain_realm]
`

func TestWhichRealmAndKDCsTheFilesGive(t *testing.T) {
	const defaultRealm = "[libdefaults]\n default_realm = A.TEST\n"
	for name, c := range map[string]struct {
		list  string
		files map[string]string
		kdcs  string
	}{
		"includedir": {"a", map[string]string{
			"a": stock, "conf.d/site.conf": defaultRealm + realm("b"), "conf.d/crypto-policies_1": realm("a:1"),
			"conf.d/site.conf.rpmsave": realm("no"), "conf.d/.hidden.conf": realm("no"), "conf.d/site~": realm("no"), "conf.d/old/x": realm("no"),
		}, "a:1 b:88"},
		"include, in a section":   {"a", map[string]string{"a": "[libdefaults]\ninclude b\n default_realm = A.TEST", "b": realm("a")}, "a:88"},
		"a list, the first wins":  {"absent:a:b", map[string]string{"a": defaultRealm, "b": "[libdefaults]\n default_realm = B.TEST\n" + realm("a")}, "a:88"},
		"a directory in the list": {"d:b", map[string]string{"d/x": defaultRealm + realm("a"), "b": realm("b")}, "a:88 b:88"},
		"a final section":         {"a:b:b", map[string]string{"a": defaultRealm + strings.Replace(realm("a"), "]", "]*", 1), "b": realm("no")}, "a:88"},
		"a final realm":           {"a:b", map[string]string{"a": defaultRealm + strings.Replace(realm("a"), "}", "}*", 1), "b": realm("no")}, "a:88"},
		"kinds of address":        {"a", map[string]string{"a": defaultRealm + realm("[::1]") + realm("[::1]:7") + realm("https://a/KdcProxy") + realm(`"q"`)}, "[::1]:88 [::1]:7 q:88"},
		"CRLF, comments, braces": {"a", map[string]string{"a": strings.ReplaceAll(
			"notes\n"+defaultRealm+"; no\n[realms]\nA.TEST =\n{\nv4_instance_convert = {\nkdc = no\n}\nkdc = a # first\n}", "\n", "\r\n")}, "a:88"},
	} {
		config, err := load(t, c.list, c.files)
		if err != nil || config.LibDefaults.DefaultRealm != "A.TEST" || len(config.Realms) != 1 || strings.Join(config.Realms[0].KDC, " ") != c.kdcs {
			t.Errorf("%s: got %+v, %v", name, config, err)
		}
	}
}

func TestAFaultNamesItsFileAndLine(t *testing.T) {
	for text, want := range map[string]string{
		"\ninclude absent":                "a:2: open absent",
		"includedir absent":               "a:1: open absent",
		"include a":                       "a:1: its includes go round in a circle",
		"include b":                       "a:1: b:2: it should be NAME = VALUE",
		"[realms]\n}":                     `a:2: there is one "}" too many`,
		"[realms]\nA = {\n[domain_realm]": `a:3: a "]" or a "}" is missing`,
	} {
		if _, err := load(t, "a", map[string]string{"a": text, "b": "[x]\nhunter"}); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
	if _, err := load(t, "a:b", nil); err == nil {
		t.Error("no file is there, and there is no error")
	}
}

func TestValuesMeanWhatTheyDoToMIT(t *testing.T) {
	config, err := load(t, "a", map[string]string{"a": `[libdefaults]
		forwardable = on
		dns_lookup_kdc = off
		renew_lifetime = 7d
		ticket_lifetime = soon
		permitted_enctypes = aes256-cts-hmac-sha384-192, aes256-cts camellia
		default_tgs_enctypes = DEFAULT -rc4 -des3 -aes128-cts
		[domain_realm]
		example.test = A.TEST
		example.test = NO.TEST
		b.example.test = B.TEST
		.b.example.test = C.TEST`})
	if err != nil {
		t.Fatal(err)
	}
	got := config.LibDefaults
	if !got.Forwardable || got.DNSLookupKDC || got.RenewLifetime != 7*24*time.Hour || got.TicketLifetime != 24*time.Hour {
		t.Errorf("got %+v", got)
	}
	if !slices.Equal(got.DefaultTktEnctypeIDs, []int32{18, 20}) || !slices.Equal(got.DefaultTGSEnctypeIDs, []int32{18, 20, 19}) {
		t.Errorf("got the types %v and %v", got.DefaultTktEnctypeIDs, got.DefaultTGSEnctypeIDs)
	}
	for host, want := range map[string]string{"k.example.test": "A.TEST", "b.example.test": "B.TEST", "k.b.example.test": "C.TEST"} {
		if got := config.ResolveRealm(host); got != want {
			t.Errorf("%s is in %s, want %s", host, got, want)
		}
	}
}

// answerSRV makes every look-up of this process go to a server on loopback, which knows one KDC of A.TEST.
func answerSRV(t *testing.T) {
	server, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	system := net.DefaultResolver
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("udp", server.LocalAddr().String())
	}}
	t.Cleanup(func() { net.DefaultResolver, _ = system, server.Close() })
	go func() {
		for buffer := make([]byte, 1500); ; {
			var m dnsmessage.Message
			size, from, err := server.ReadFrom(buffer)
			if err != nil || m.Unpack(buffer[:size]) != nil {
				return
			}
			m.Response, m.Authoritative = true, true
			if name := m.Questions[0].Name; name.String() == "_kerberos._udp.A.TEST." {
				m.Answers = []dnsmessage.Resource{{
					Header: dnsmessage.ResourceHeader{Name: name, Class: dnsmessage.ClassINET},
					Body:   &dnsmessage.SRVResource{Port: 88, Target: dnsmessage.MustNewName("kdc.a.test.")},
				}}
			}
			answer, _ := m.Pack()
			_, _ = server.WriteTo(answer, from)
		}
	}()
}

func TestAKDCIsLookedUpInDNSUnlessThatIsTurnedOff(t *testing.T) {
	answerSRV(t)
	for line, want := range map[string]string{"": "kdc.a.test:88", "dns_lookup_kdc = false": "", "dns_fallback = no": "", realm("own"): "own:88"} {
		config, err := load(t, "a", map[string]string{"a": "[libdefaults]\n" + line})
		if err != nil {
			t.Fatal(err)
		}
		if _, kdcs, err := config.GetKDCs("A.TEST", false); kdcs[1] != want {
			t.Errorf("with %q: got %v, %v", line, kdcs, err)
		}
	}
}
