package kafkatest

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"lagtop/internal/testkit/child"
)

// jvm is a Java command tuned to start cheaply. The first run of a main class records a class-data archive as it
// exits, and later runs start from that.
type jvm struct {
	*exec.Cmd
	archive   string
	recording string // where this run records; empty if the archive exists
}

func newJVM(classPath string, flags []string, mainClass string, args ...string) (*jvm, error) {
	archive, err := cachePath(filepath.Base(mainClass) + "-" + digest(classPath) + ".jsa")
	if err != nil {
		return nil, err
	}
	j := &jvm{archive: archive}
	sharing := "-XX:SharedArchiveFile=" + archive
	if _, err := os.Stat(archive); err != nil {
		j.recording = archive + "." + rand.Text()
		sharing = "-XX:ArchiveClassesAtExit=" + j.recording
	}
	j.Cmd = javaCommand(classPath, append([]string{sharing}, flags...), mainClass, args...)
	return j, nil
}

func javaCommand(classPath string, flags []string, mainClass string, args ...string) *exec.Cmd {
	cmd := exec.Command("java", slices.Concat([]string{
		"-cp", classPath, "-Xlog:disable", "-Xms64m", "-Xmx768m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1",
		"-XX:-UsePerfData", "-Dfile.encoding=UTF-8", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
		"-Dorg.slf4j.simpleLogger.showDateTime=true",
	}, flags, []string{mainClass}, args)...)
	cmd.Env = append(os.Environ(), "LC_ALL=C.UTF-8")
	return cmd
}

// finish waits for the process to exit, killing it if it takes too long, and keeps the archive that it recorded.
func (j *jvm) finish(p *child.Process, limit time.Duration) error {
	timer := time.AfterFunc(limit, p.Kill)
	defer timer.Stop()
	err := p.Wait()
	if j.recording != "" {
		if p.ExitCode() >= 0 {
			_ = os.Rename(j.recording, j.archive)
		}
		_ = os.Remove(j.recording)
	}
	return err
}

// The main classes of Kafka's tools.
const (
	ConsumerGroups  = "org.apache.kafka.tools.consumer.group.ConsumerGroupCommand"
	Topics          = "org.apache.kafka.tools.TopicCommand"
	ConsoleConsumer = "org.apache.kafka.tools.consumer.ConsoleConsumer"
)

// Tool runs one of Kafka's own tools against the cluster, and returns what it printed on stdout.
func (c *Cluster) Tool(t testing.TB, mainClass string, args ...string) string {
	t.Helper()
	out, err := Tool(nil, mainClass, append([]string{"--bootstrap-server", c.Addr}, args...)...)
	check(t, "run Kafka's tool", err)
	return out
}

// Tool runs a main class with Kafka on the class path, and returns its stdout. An error holds all that it printed.
// Some of Kafka's tools report a failure on stdout and exit 0.
func Tool(jvmFlags []string, mainClass string, args ...string) (string, error) {
	return Latest.run(jvmFlags, mainClass, args...)
}

func (r Release) run(jvmFlags []string, mainClass string, args ...string) (string, error) {
	classPath, err := r.classPath()
	if err != nil {
		return "", err
	}
	j, err := newJVM(classPath, jvmFlags, mainClass, args...)
	if err != nil {
		return "", err
	}
	var stdout, stderr bytes.Buffer
	j.Stdout, j.Stderr = &stdout, &stderr
	p, err := child.Start(j.Cmd)
	if err == nil {
		err = j.finish(p, 4*Timeout)
	}
	if err != nil {
		err = fmt.Errorf("%s %s: %w\n%s%s", mainClass, strings.Join(args, " "), err, &stdout, &stderr)
	}
	return stdout.String(), err
}
