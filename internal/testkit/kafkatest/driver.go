package kafkatest

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"lagtop/internal/testkit/child"
)

//go:embed Driver.java
var driverSource string

// driver is the JVM that hosts every Java consumer of this process. A command is a line of JSON, and so is its answer.
type driver struct {
	mu       sync.Mutex
	commands *json.Encoder
	answers  *json.Decoder
}

// sharedDriver starts the driver on first use. It exits when its stdin closes, that is, with this process.
var sharedDriver = sync.OnceValues(func() (*driver, error) {
	classPath, err := Latest.classPath()
	if err != nil {
		return nil, err
	}
	classes, err := cached("driver-"+digest(driverSource+classPath), func(work, target string) error {
		if err := os.WriteFile(filepath.Join(work, "Driver.java"), []byte(driverSource), 0o600); err != nil {
			return err
		}
		return runIn(work, "javac", "-proc:none", "-cp", classPath, "-d", target, "Driver.java")
	})
	if err != nil {
		return nil, err
	}
	j := javaCommand(classPath+string(os.PathListSeparator)+classes, []string{"-Xmx2g"}, "Driver")
	stdin, err := j.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := j.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if os.Getenv("KAFKATEST_JAVA_LOG") != "" {
		j.Stderr = os.Stderr
	}
	_, err = child.Start(j)
	return &driver{commands: json.NewEncoder(stdin), answers: json.NewDecoder(stdout)}, err
})

// command is an order to one member. Driver.java says which fields each Op reads.
type command struct {
	Op         string            `json:"op"`
	Member     string            `json:"member"`
	Kind       string            `json:"kind,omitempty"`
	Properties map[string]string `json:"properties,omitempty"`
	Topics     []string          `json:"topics,omitempty"`
	Pattern    string            `json:"pattern,omitempty"`
	Rate       float64           `json:"rate"`
	Commit     CommitStyle       `json:"commit,omitempty"`
	EveryMs    int64             `json:"every_ms,omitempty"`
	Blocks     []position        `json:"blocks,omitempty"`
}

type position struct {
	Partition
	Offset int64 `json:"offset"`
}

// answer is the member's state after a command.
type answer struct {
	MemberID   string      `json:"member_id"`
	Generation int32       `json:"generation"`
	Assignment []Partition `json:"assignment"`
	First      []position  `json:"first"`
	Positions  []position  `json:"positions"`
	Processed  int64       `json:"processed"`
	Rebalances int         `json:"rebalances"`
	Running    bool        `json:"running"`
	Ended      bool        `json:"ended"`
	Failure    string      `json:"failure"`
}

func (d *driver) call(cmd command) (answer, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	var a answer
	if err := errors.Join(d.commands.Encode(cmd), d.answers.Decode(&a)); err != nil {
		return a, fmt.Errorf("the Java driver is gone (KAFKATEST_JAVA_LOG=1 shows its log): %w", err)
	}
	return a, nil
}
