package kafkatest

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"lagtop/internal/testkit/child"
)

// Kafka is a cluster of Apache Kafka brokers that this process runs.
type Kafka struct {
	*Cluster
	config  Config
	dir     string
	brokers []*broker
}

type broker struct {
	dir     string
	ports   map[string]int // by listener name
	jvm     *jvm
	process *child.Process
}

// Start runs a cluster for one test.
func Start(t testing.TB, config Config) *Kafka {
	t.Helper()
	k, err := Launch(config)
	check(t, "start Kafka", err)
	t.Cleanup(k.Close)
	return k
}

// Launch runs a cluster until Close, and returns when it can coordinate groups.
func Launch(config Config) (*Kafka, error) {
	if config.Release == "" {
		config.Release = Latest
	}
	config.Brokers = max(config.Brokers, 1)
	dir, err := os.MkdirTemp("", "kafkatest-")
	if err != nil {
		return nil, err
	}
	k := &Kafka{config: config, dir: dir}
	if err := k.launch(); err != nil {
		k.Close()
		return nil, err
	}
	return k, nil
}

func (k *Kafka) launch() error {
	controllerPort, err := FreePort()
	if err != nil {
		return err
	}
	for id := 1; id <= k.config.Brokers; id++ {
		b := &broker{dir: filepath.Join(k.dir, strconv.Itoa(id)), ports: map[string]int{}}
		for _, l := range k.config.listeners() {
			b.ports[l.Name], err = FreePort()
			if err != nil {
				return err
			}
		}
		properties := k.config.properties(id, filepath.Join(b.dir, "data"), b.ports, controllerPort)
		if err := errors.Join(os.Mkdir(b.dir, 0o700), os.WriteFile(b.propertiesFile(), []byte(properties), 0o600)); err != nil {
			return err
		}
		k.brokers = append(k.brokers, b)
	}

	clusterID := base64.RawURLEncoding.EncodeToString([]byte(rand.Text()[:16]))
	var starting errgroup.Group
	for _, b := range k.brokers {
		starting.Go(func() error {
			args := append([]string{"format", "--cluster-id", clusterID, "--config", b.propertiesFile()}, k.config.FormatArgs...)
			if _, err := k.config.Release.run(k.config.JVMFlags, "kafka.tools.StorageTool", args...); err != nil {
				return err
			}
			return b.start(k.config)
		})
	}
	if err := starting.Wait(); err != nil {
		return err
	}
	k.Cluster, err = Attach(k.BrokerAddr(1))
	if err != nil {
		return err
	}
	return await(k.coordinates)
}

// coordinates creates the offsets topic, as the first client would, and succeeds once it is loaded.
func (k *Kafka) coordinates() error {
	ctx, cancel := context.WithTimeout(context.Background(), Timeout)
	defer cancel()
	resp, err := (&kmsg.OffsetFetchRequest{Group: "kafkatest"}).RequestWith(ctx, k.client)
	if err != nil {
		return err
	}
	if err := kerr.ErrorForCode(resp.ErrorCode); err != nil {
		return err
	}
	listed, err := kmsg.NewPtrListGroupsRequest().RequestWith(ctx, k.client)
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(listed.ErrorCode)
}

func (b *broker) propertiesFile() string { return filepath.Join(b.dir, "server.properties") }
func (b *broker) logFile() string        { return filepath.Join(b.dir, "server.log") }

func (b *broker) start(config Config) error {
	classPath, err := config.Release.classPath()
	if err != nil {
		return err
	}
	// The coordinator's log gives the true reason for each rebalance.
	flags := append([]string{
		"-Dorg.slf4j.simpleLogger.log.kafka.coordinator.group=info",
		"-Dorg.slf4j.simpleLogger.log.org.apache.kafka.coordinator.group=info",
	}, config.JVMFlags...)
	mainClass, args, err := b.mainClass(config)
	if err != nil {
		return err
	}
	b.jvm, err = newJVM(classPath, flags, mainClass, args...)
	if err != nil {
		return err
	}
	log, err := os.OpenFile(b.logFile(), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	b.jvm.Stdout, b.jvm.Stderr = log, log
	process, err := child.Start(b.jvm.Cmd)
	if err != nil {
		return err
	}
	b.process = process
	if err := errors.Join(await(b.listens), await(b.serves)); err != nil {
		text, _ := os.ReadFile(b.logFile())
		return fmt.Errorf("%w; its log ends:\n%s", err, text[max(0, len(text)-4000):])
	}
	return nil
}

func (b *broker) listens() error {
	if b.process.Ended() {
		return final{errors.New("the broker exited")}
	}
	for _, port := range b.ports {
		conn, err := net.Dial("tcp", address(port))
		if err != nil {
			return err
		}
		conn.Close()
	}
	return nil
}

// serves succeeds once the broker names itself in its metadata, which it does when the controller has let it in.
func (b *broker) serves() error {
	if b.process.Ended() {
		return final{errors.New("it serves nothing")}
	}
	client, err := kgo.NewClient(clientOptions(address(b.ports[plaintext]))...)
	if err != nil {
		return err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	resp, err := kmsg.NewPtrMetadataRequest().RequestWith(ctx, client.SeedBrokers()[0])
	if err != nil {
		return err
	}
	for _, listed := range resp.Brokers {
		if int(listed.Port) == b.ports[plaintext] {
			return nil
		}
	}
	return errors.New("the broker is still fenced")
}

// BrokerAddr is one broker's plaintext address.
func (k *Kafka) BrokerAddr(id int) string { return address(k.brokers[id-1].ports[plaintext]) }

// Listener is the address that one of [Config.Listeners] is bound to on broker 1.
func (k *Kafka) Listener(name string) string { return address(k.brokers[0].ports[name]) }

// Log is what a broker has logged: warnings, and all that its group coordinator does.
func (k *Kafka) Log(t testing.TB, id int) string {
	t.Helper()
	text, err := os.ReadFile(k.brokers[id-1].logFile())
	check(t, "read the broker's log", err)
	return string(text)
}

// Kill ends a broker as a crash would.
func (k *Kafka) Kill(id int) { k.brokers[id-1].process.Kill() }

// Stop shuts a broker down in good order, so that it hands over what it leads.
func (k *Kafka) Stop(id int) {
	k.brokers[id-1].process.Signal(syscall.SIGTERM)
	<-k.brokers[id-1].process.Done()
}

// Freeze makes a broker hang: its port accepts connections, and nothing is answered.
func (k *Kafka) Freeze(id int) { k.brokers[id-1].process.Signal(syscall.SIGSTOP) }

// Thaw lets a frozen broker go on.
func (k *Kafka) Thaw(id int) { k.brokers[id-1].process.Signal(syscall.SIGCONT) }

// Restart kills a broker if it is running, starts it on its old data and ports, and returns when it is back in the
// cluster. Its groups may still be loading.
func (k *Kafka) Restart(t testing.TB, id int) {
	t.Helper()
	k.Kill(id)
	check(t, "restart the broker", k.brokers[id-1].start(k.config))
}

// Close ends the brokers and removes their data.
func (k *Kafka) Close() {
	if k.Cluster != nil {
		k.client.Close()
	}
	for _, b := range k.brokers {
		if b.process == nil {
			continue
		}
		if b.jvm.recording != "" && len(k.brokers) == 1 {
			// Only an orderly exit writes the class-data archive.
			b.process.Signal(syscall.SIGCONT)
			b.process.Signal(syscall.SIGTERM)
			_ = b.jvm.finish(b.process, Timeout)
		}
		b.process.Kill()
	}
	_ = os.RemoveAll(k.dir)
}
