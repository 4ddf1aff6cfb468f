package config

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"lagtop/internal/decode/registry"
	"lagtop/kafka/conn"
	"lagtop/model/format"
)

func checks[T any](parse func(string) (T, error)) func(string) error {
	return func(text string) error {
		_, err := parse(text)
		return err
	}
}

func oneOf(choices ...string) func(string) error {
	return func(text string) error {
		if slices.ContainsFunc(choices, func(choice string) bool { return strings.EqualFold(choice, text) }) {
			return nil
		}
		return fmt.Errorf("%q is not one of %s", excerpt(text), strings.Join(choices, ", "))
	}
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither true nor false", excerpt(text))
}

func parseDuration(text string) (time.Duration, error) {
	d, err := format.ParseDuration(text)
	if err != nil || d <= 0 {
		return 0, fmt.Errorf("%q is not a length of time above zero, such as 500ms, 2s or 5m", excerpt(text))
	}
	return d, nil
}

// minInterval keeps a typing error such as 2ms from flooding the brokers.
const minInterval = 10 * time.Millisecond

func parseInterval(text string) (time.Duration, error) {
	d, err := parseDuration(text)
	if err == nil && d < minInterval {
		return 0, fmt.Errorf("%s is too short; the least is %s", d, minInterval)
	}
	return d, err
}

func parseCount(text string) (int64, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 0 {
		return 0, fmt.Errorf("%q is not a whole number from 0 up, such as 10000", excerpt(text))
	}
	return n, nil
}

func items(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// listenerPrefix is the "SASL_SSL://" that Kafka's clients allow before an address, and ignore.
var listenerPrefix = regexp.MustCompile(`^[\w.-]+://`)

// parseBrokers gives an address without a port Kafka's usual one.
func parseBrokers(text string) ([]string, error) {
	if strings.Contains(text, "@") { // before a comma in a password splits it
		return nil, errUserInAddress
	}
	var brokers []string
	for _, item := range items(text) {
		address := strings.TrimSuffix(listenerPrefix.ReplaceAllString(item, ""), "/")
		if !hasPort(address) {
			address = net.JoinHostPort(strings.Trim(address, "[]"), "9092")
		}
		if err := checkAddress(address); err != nil {
			return nil, err
		}
		brokers = append(brokers, address)
	}
	if len(brokers) == 0 {
		return nil, errors.New("it names no broker")
	}
	return brokers, nil
}

func hasPort(address string) bool {
	return strings.Contains(address, ":") && net.ParseIP(strings.Trim(address, "[]")) == nil
}

var errUserInAddress = errors.New("an address takes no user name or password")

var hostName = regexp.MustCompile(`^[\w.:%-]+$`)

func checkAddress(address string) error {
	if strings.Contains(address, "@") {
		return errUserInAddress
	}
	host, port, _ := net.SplitHostPort(address)
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 || !hostName.MatchString(host) {
		return fmt.Errorf("%q is not host:port", excerpt(address))
	}
	return nil
}

func parsePairs(text string) (map[string]string, error) {
	parsed := map[string]string{}
	for pair := range strings.SplitSeq(text, ",") {
		name, value, _ := strings.Cut(pair, "=")
		if name, value = strings.TrimSpace(name), strings.TrimSpace(value); name == "" || value == "" {
			return nil, errors.New("it should be pairs, as in a=b,c=d")
		}
		parsed[name] = value
	}
	return parsed, nil
}

func parseAddressMap(text string) (conn.AddressMap, error) {
	parsed, err := parsePairs(text)
	if err != nil {
		return nil, errors.New("it should lead from advertised to reachable addresses, as in kafka-1:9092=localhost:19092")
	}
	addresses := conn.AddressMap{}
	for from, to := range parsed {
		switch {
		case hasPort(from) != hasPort(to):
			return nil, fmt.Errorf("give a port for both %s and what it leads to, or for neither", excerpt(from))
		case hasPort(from):
			if err := errors.Join(checkAddress(from), checkAddress(to)); err != nil {
				return nil, err
			}
		}
		addresses[strings.ToLower(from)] = to
	}
	return addresses, nil
}

// parseProxy never quotes the URL, which may hold a password.
func parseProxy(text string) (*url.URL, error) {
	proxy, err := url.Parse(text)
	if err != nil || !isSOCKS5(proxy) {
		return nil, errors.New("it should read socks5://host:port or socks5://user:password@host:port")
	}
	return proxy, nil
}

func isSOCKS5(proxy *url.URL) bool {
	endsAtPort := len(proxy.Path) <= 1 && proxy.Fragment+proxy.RawQuery == ""
	return (proxy.Scheme == "socks5" || proxy.Scheme == "socks5h") && proxy.Hostname() != "" && endsAtPort
}

func parseEndpoint(text string) (*url.URL, error) {
	endpoint, err := url.Parse(text)
	if err != nil || !registry.IsHTTP(endpoint) {
		return nil, errors.New("it should be an https:// or http:// URL")
	}
	return endpoint, nil
}
