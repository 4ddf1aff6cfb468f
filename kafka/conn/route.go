package conn

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"syscall"

	"golang.org/x/net/proxy"
)

// AddressMap leads from the addresses that brokers advertise to those that reach
// them. An entry is "host:port" on both sides, or a host on both to keep the port.
type AddressMap map[string]string

// reachable is where to open the socket for an address.
func (m AddressMap) reachable(address string) string {
	if to, mapped := m[strings.ToLower(address)]; mapped {
		return to
	}
	host, port, _ := net.SplitHostPort(address)
	if to, mapped := m[strings.ToLower(host)]; mapped {
		return net.JoinHostPort(to, port)
	}
	return address
}

// advertisedHost is the name that the broker at an address goes by, in its
// certificate and its Kerberos principal. It differs from the address's own host
// when the user gave the near end of a tunnel as a bootstrap address.
func (m AddressMap) advertisedHost(address string) string {
	name := address
	if m.reachable(address) == address {
		for from, to := range m {
			if strings.EqualFold(to, address) && (name == address || from < name) {
				name = from
			}
		}
	}
	host, _, _ := net.SplitHostPort(name)
	return host
}

// dialTCP opens a bare socket, through the proxy if there is one.
func (c *Cluster) dialTCP(ctx context.Context, address string) (net.Conn, error) {
	if c.settings.Proxy == nil {
		opened, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			return nil, explainDial(err)
		}
		return opened, nil
	}
	socks, err := proxy.FromURL(c.settings.Proxy, toProxy{})
	if err != nil {
		return nil, err
	}
	opened, err := socks.(proxy.ContextDialer).DialContext(ctx, "tcp", address)
	if err == nil {
		return opened, nil
	}
	if fault, ok := errors.AsType[*Fault](err); ok {
		return nil, faultf(StepProxy, err, "the proxy at %s: %s; is ssh -D still running?", c.settings.Proxy.Host, fault)
	}
	if strings.Contains(err.Error(), "authentication") {
		return nil, faultf(StepProxy, err, "the proxy at %s wants another user name or password", c.settings.Proxy.Host)
	}
	if hungUp(err) { // all that ssh says
		return nil, faultf(StepTCP, err, "the proxy at %s could not reach it", c.settings.Proxy.Host)
	}
	return nil, faultf(StepTCP, err, "the proxy at %s could not reach it (%s)", c.settings.Proxy.Host,
		strings.TrimPrefix(innermost(err).Error(), "unknown error "))
}

// toProxy dials the proxy itself, so that its failures can be told from those beyond it.
type toProxy struct{}

func (p toProxy) Dial(network, address string) (net.Conn, error) {
	return p.DialContext(context.Background(), network, address)
}

func (toProxy) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	opened, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, explainDial(err)
	}
	return opened, nil
}

func explainDial(err error) *Fault {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		if lookup.IsNotFound {
			return faultf(StepName, err, "the name %s does not resolve", lookup.Name)
		}
		return faultf(StepName, err, "the name %s does not resolve, because the name server gives no answer", lookup.Name)
	}
	if errors.Is(err, syscall.ECONNREFUSED) {
		return faultf(StepTCP, err, "connection refused")
	}
	return faultf(StepTCP, err, "%s", innermost(err))
}

// advertisedAdvice is for a broker that was named by another and has never been reached.
func (c *Cluster) advertisedAdvice(advertised string) string {
	if reachable := c.settings.AddressMap.reachable(advertised); reachable != advertised {
		return fmt.Sprintf("the address map leads to %s, so check that its tunnel is open", reachable)
	}
	brokers, bootstrap := c.advertised()
	target := "HOST:PORT"
	if len(brokers) == 1 {
		target = c.settings.AddressMap.reachable(bootstrap)
	}
	return fmt.Sprintf("%s answered and named this address, from advertised.listeners: if the broker is up, reach it with --address-map %s=%s or --proxy",
		bootstrap, advertised, target)
}
