package krb5conf

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"

	krb5 "github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
)

// ForLibrary is one file, with MIT's defaults written out, that the Kerberos library reads as MIT does the profile.
func (p *Profile) ForLibrary() string {
	var file strings.Builder
	file.WriteString("[libdefaults]\n")
	defaults := p.libraryDefaults()
	for _, name := range slices.Sorted(maps.Keys(defaults)) {
		line := name + " = " + defaults[name] + "\n"
		// MIT too falls back to its default for a value that it cannot read.
		if _, err := krb5.NewFromString("[libdefaults]\n" + line); err == nil && defaults[name] != "" {
			file.WriteString(line)
		}
	}
	file.WriteString("[realms]\n")
	realms := p.root.at("realms")
	for _, name := range slices.Sorted(maps.Keys(realms.children)) {
		fmt.Fprintf(&file, "%s = {\n", name)
		for _, kdc := range realms.at(name, "kdc").values {
			if address, direct := kdcAddress(kdc); direct {
				fmt.Fprintf(&file, "kdc = %s\n", address)
			}
		}
		file.WriteString("}\n")
	}
	file.WriteString("[domain_realm]\n")
	domains := p.realmsByDomain()
	for _, domain := range slices.Sorted(maps.Keys(domains)) {
		fmt.Fprintf(&file, "%s = %s\n", domain, domains[domain])
	}
	return file.String()
}

// libraryDefaults has the settings that the library uses in a login.
func (p *Profile) libraryDefaults() map[string]string {
	defaults := map[string]string{"dns_lookup_kdc": cmp.Or(boolean(p.Default("dns_lookup_kdc")), boolean(p.Default("dns_fallback")), "true")}
	for name := range strings.FieldsSeq("allow_weak_crypto canonicalize forwardable noaddresses proxiable") {
		defaults[name] = boolean(p.Default(name))
	}
	for name := range strings.FieldsSeq("clockskew default_realm extra_addresses kdc_default_options preferred_preauth_types renew_lifetime ticket_lifetime udp_preference_limit") {
		defaults[name] = p.Default(name)
	}
	// The library does not look at which keys a keytab has, so the types that all keytabs have stay first.
	permitted := enctypes(cmp.Or(p.Default("permitted_enctypes"), "DEFAULT"))
	usual := slices.DeleteFunc(enctypes("DEFAULT"), func(name string) bool { return !slices.Contains(permitted, name) })
	for _, name := range []string{"default_tkt_enctypes", "default_tgs_enctypes"} {
		defaults[name] = cmp.Or(strings.Join(enctypes(p.Default(name)), " "), strings.Join(usual, " "))
	}
	return defaults
}

// boolean is "true", "false", or empty for any other word.
func boolean(text string) string {
	switch strings.ToLower(text) {
	case "y", "yes", "true", "t", "1", "on":
		return "true"
	case "n", "no", "false", "f", "nil", "0", "off":
		return "false"
	}
	return ""
}

// enctypes expands a list such as "DEFAULT -rc4" or "aes256-cts, aes-sha2" to the types that the library has.
func enctypes(list string) (names []string) {
	all := []string{"aes256-cts-hmac-sha1-96", "aes128-cts-hmac-sha1-96", "aes256-cts-hmac-sha384-192", "aes128-cts-hmac-sha256-128", "des3-cbc-sha1-kd", "arcfour-hmac-md5"}
	families := map[string][]string{"default": all, "aes": all[:4], "aes-sha1": all[:2], "aes-sha2": all[2:4], "des3": all[4:5], "des3-cbc-sha1": all[4:5], "rc4": all[5:]}
	for word := range strings.FieldsSeq(strings.ToLower(strings.ReplaceAll(list, ",", " "))) {
		named := strings.TrimLeft(word, "+-")
		members := families[named]
		if i := slices.IndexFunc(all, func(name string) bool { return etypeID.ETypesByName[name] == etypeID.ETypesByName[named] }); i >= 0 {
			members = all[i : i+1]
		}
		for _, member := range members {
			if word[0] == '-' {
				names = slices.DeleteFunc(names, func(name string) bool { return name == member })
			} else if !slices.Contains(names, member) {
				names = append(names, member)
			}
		}
	}
	return names
}

// kdcAddress adds the default port. The library cannot reach a KDC through an HTTPS proxy or a Unix socket.
func kdcAddress(kdc string) (address string, direct bool) {
	if _, _, err := net.SplitHostPort(kdc); err != nil {
		return net.JoinHostPort(strings.Trim(kdc, "[]"), "88"), !strings.Contains(kdc, "/")
	}
	return kdc, !strings.Contains(kdc, "/")
}

// realmsByDomain names subdomains apart, with a leading dot. To MIT a domain stands for them too.
func (p *Profile) realmsByDomain() map[string]string {
	realms := map[string]string{}
	for domain, realm := range p.root.at("domain_realm").children {
		if len(realm.values) == 0 {
			continue
		}
		realms[domain] = realm.values[0]
		if !strings.HasPrefix(domain, ".") {
			realms["."+domain] = cmp.Or(realms["."+domain], realm.values[0])
		}
	}
	return realms
}
