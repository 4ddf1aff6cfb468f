package kafkatest

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Config describes an Apache Kafka cluster. The zero value is one broker of the [Latest] release.
type Config struct {
	Release Release
	// Brokers are numbered from 1. Broker 1 is the only controller too, so nothing fails over while it is down.
	Brokers int
	// Settings read "key=value", and override the defaults on every broker.
	Settings []string
	// Listeners are added to PLAINTEXT, which serves this package and the brokers themselves as User:ANONYMOUS.
	Listeners []Listener
	// FormatArgs go to Kafka's storage tool, for example "--add-scram", "SCRAM-SHA-256=[name=ops,password=secret]".
	FormatArgs []string
	// JVMFlags go to every broker's JVM.
	JVMFlags []string
	// Ago sets the brokers' clock back that far, at each start, so that a [Past] can be played.
	Ago time.Duration
}

// Listener is a further port on each broker. [Kafka.Listener] gives its address.
type Listener struct {
	// Name is what "listener.name.NAME.*" settings refer to.
	Name string
	// Protocol is PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL.
	Protocol string
	// Advertised is a host, or a host and port, to advertise instead of the real address.
	Advertised string
}

const plaintext = "PLAINTEXT"

// properties is one broker's configuration file. Ports are by listener name.
func (cfg Config) properties(id int, dataDir string, ports map[string]int, controllerPort int) string {
	roles, protocols := "broker", []string{"CONTROLLER:PLAINTEXT"}
	var bound, advertised []string
	for _, l := range cfg.listeners() {
		port := strconv.Itoa(ports[l.Name])
		public := cmp.Or(l.Advertised, loopback)
		if !strings.Contains(public, ":") {
			public += ":" + port
		}
		bound = append(bound, l.Name+"://"+loopback+":"+port)
		advertised = append(advertised, l.Name+"://"+public)
		protocols = append(protocols, l.Name+":"+l.Protocol)
	}
	if id == 1 {
		roles += ",controller"
		bound = append(bound, "CONTROLLER://"+address(controllerPort))
	}
	replicas := strconv.Itoa(cfg.Brokers)
	return strings.Join(slices.Concat([]string{
		"node.id=" + strconv.Itoa(id),
		"process.roles=" + roles,
		"log.dirs=" + dataDir,
		"listeners=" + strings.Join(bound, ","),
		"advertised.listeners=" + strings.Join(advertised, ","),
		"listener.security.protocol.map=" + strings.Join(protocols, ","),
		"controller.listener.names=CONTROLLER",
		"controller.quorum.voters=1@" + address(controllerPort),
		"offsets.topic.replication.factor=" + replicas,
		"transaction.state.log.replication.factor=" + replicas,
		"share.coordinator.state.topic.replication.factor=" + replicas,
		defaultSettings,
	}, cfg.Settings), "\n") + "\n"
}

func (cfg Config) listeners() []Listener {
	return append([]Listener{{Name: plaintext, Protocol: plaintext}}, cfg.Listeners...)
}

// defaultSettings make a broker small and its groups quick. A release ignores those that it does not know.
const defaultSettings = `
offsets.topic.num.partitions=12
transaction.state.log.num.partitions=3
transaction.state.log.min.isr=1
share.coordinator.state.topic.num.partitions=3
share.coordinator.state.topic.min.isr=1
log.index.size.max.bytes=131072
log.cleaner.dedupe.buffer.size=4194304
log.cleaner.backoff.ms=1000
message.max.bytes=33554432
num.network.threads=2
num.io.threads=4

# Backdated records must not be deleted under a test.
log.retention.ms=-1

group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=500
group.consumer.min.heartbeat.interval.ms=100
group.consumer.heartbeat.interval.ms=500
group.consumer.min.session.timeout.ms=1000
group.consumer.session.timeout.ms=15000
group.share.min.heartbeat.interval.ms=100
group.share.heartbeat.interval.ms=500
group.streams.min.heartbeat.interval.ms=100
group.streams.heartbeat.interval.ms=500
group.streams.initial.rebalance.delay.ms=0
`

const loopback = "127.0.0.1"

func address(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }

// FreePort is a loopback port that nothing listens on. It lies below the range of outgoing connections, and is reserved
// against other tests until this process ends, so a server can take it, stop, and take it again.
func FreePort() (int, error) {
	for range 1000 {
		port := 20000 + rand.IntN(12000)
		// The reservation is a UDP socket, 12,000 higher up so that a server may use the port for both protocols.
		if _, err := bind(syscall.SOCK_DGRAM, port+12000, 0); err != nil {
			continue
		}
		// The trial does not listen, so it cannot block the server even if a child that is being started holds it open.
		if trial, err := bind(syscall.SOCK_STREAM, port, 1); err == nil {
			return port, syscall.Close(trial)
		}
	}
	return 0, errors.New("no free port between 20000 and 32000")
}

func bind(kind, port, reuse int) (fd int, err error) {
	if fd, err = syscall.Socket(syscall.AF_INET, kind, 0); err != nil {
		return 0, err
	}
	syscall.CloseOnExec(fd)
	_ = syscall.SetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, reuse) // the bind shows whether it mattered
	if err = syscall.Bind(fd, &syscall.SockaddrInet4{Port: port, Addr: [4]byte{127, 0, 0, 1}}); err != nil {
		_ = syscall.Close(fd)
	}
	return fd, err
}
