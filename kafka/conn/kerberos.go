package conn

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/IBM/sarama"
	"github.com/jcmturner/gokrb5/v8/krberror"
)

// Kerberos logs in with GSSAPI, from a keytab or else a ticket cache. Each login
// reads those anew, so a later kinit takes effect.
type Kerberos struct {
	// Service is the first part of the brokers' principals.
	Service     string
	User, Realm string
	Keytab      string
	TicketCache string

	// config is a file because sarama takes only a path.
	config     *os.File
	configName string
}

// NewKerberos takes the text of a krb5.conf that the Kerberos library can read, and the name of the user's own, for errors.
func NewKerberos(config, configName string) (Kerberos, error) {
	file, err := newTextFile(config)
	if err != nil {
		return Kerberos{}, fmt.Errorf("keeping the settings of %s: %w", configName, err)
	}
	return Kerberos{config: file, configName: configName}, nil
}

// Mechanism implements [Login].
func (k Kerberos) Mechanism() string { return sarama.SASLTypeGSSAPI }

func (k Kerberos) configure(_ context.Context, cluster *Cluster, config *sarama.Config) {
	config.Net.SASL.GSSAPI = sarama.GSSAPIConfig{
		AuthType:           sarama.KRB5_CCACHE_AUTH,
		ServiceName:        k.Service,
		KerberosConfigPath: k.config.Name(),
		Username:           k.User,
		Realm:              k.Realm,
		KeyTabPath:         k.Keytab,
		CCachePath:         k.TicketCache,
		DisablePAFXFAST:    true, // Active Directory refuses it, and Java never asks for it
		BuildSpn: func(service, host string) string {
			return service + "/" + strings.ToLower(cluster.principalHost(host))
		},
	}
	if k.Keytab != "" {
		config.Net.SASL.GSSAPI.AuthType = sarama.KRB5_KEYTAB_AUTH
	}
}

// principalHost is [AddressMap.advertisedHost] for a caller that does not know the port.
// A tunnel's near end stands for a broker only if it is the one bootstrap address on its host.
func (c *Cluster) principalHost(host string) string {
	var names []string
	for _, address := range c.settings.Bootstrap {
		if own, _, _ := net.SplitHostPort(address); own == host {
			names = append(names, c.settings.AddressMap.advertisedHost(address))
		}
	}
	if len(names) == 1 {
		return names[0]
	}
	return host
}

// explain goes by the text of the error, which is all that the Kerberos library keeps of the KDC's code.
func (k Kerberos) explain(err error) string {
	principal := k.User + "@" + k.Realm
	says := func(code string) bool { return strings.Contains(err.Error(), code) }
	switch {
	case refusedLogin(err):
		return fmt.Sprintf("the broker refused the Kerberos ticket of %s; check the service name (%s), the broker's keytab and both clocks", principal, k.Service)
	case says("KDC_ERR_S_PRINCIPAL_UNKNOWN"):
		return fmt.Sprintf("the KDC knows no principal %s/HOST for this broker; check the service name, and use the host name that is in the broker's principal", k.Service)
	case says("KDC_ERR_C_PRINCIPAL_UNKNOWN"):
		return "the KDC knows no principal " + principal
	case says("matching key not found"):
		return fmt.Sprintf("%s has no key for %s; klist -k lists those that it has", k.Keytab, principal)
	case says("KDC_ERR_PREAUTH_FAILED"), says(krberror.DecryptingError):
		return fmt.Sprintf("the KDC refused the key of %s, so the keytab may be out of date", principal)
	case says("KRB_AP_ERR_SKEW"), says("clock skew"):
		return "this host's clock is too far from the KDC's"
	case says("valid existing session"), says("TKT_EXPIRED"), says("TGT not found"):
		return fmt.Sprintf("the Kerberos ticket in %s has expired; run kinit", k.TicketCache)
	case says(krberror.NetworkingError):
		return fmt.Sprintf("no KDC of %s answers; check the kdc lines of %s, or without them the SRV records of _kerberos._udp.%[1]s", k.Realm, k.configName)
	}
	if _, ok := errors.AsType[krberror.Krberror](err); ok {
		return "Kerberos failed: " + err.Error()
	}
	// The library's other errors may quote a keytab.
	return "Kerberos failed; check that the keytab or ticket cache can still be read, and that " + k.configName + " names a KDC of " + k.Realm
}
