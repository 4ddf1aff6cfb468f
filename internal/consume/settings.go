package consume

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"lagtop/kafka/fetch"
	"lagtop/kafka/member"
	"lagtop/model/suggest"
)

// Reset is a value of auto.offset.reset.
type Reset string

// Where to start when there is no commit, or it lies outside the log.
const (
	Earliest Reset = "earliest"
	Latest   Reset = "latest"
	NoReset  Reset = "none"
)

// Settings are Kafka's consumer settings.
type Settings struct {
	Reset Reset
	// ClientID is empty to keep the connection's.
	ClientID, InstanceID string
	// Assignors is empty to agree with the group.
	Assignors []member.Assignor

	SessionTimeout, HeartbeatInterval, MaxPollInterval time.Duration
	MaxPollRecords                                     int32
	Fetch                                              fetch.Limits

	// AutoCommit is known only from the command line.
	AutoCommit         bool
	AutoCommitInterval time.Duration
}

// DefaultSettings are the Java consumer's, but for reading from the earliest
// record and showing only what was committed.
func DefaultSettings() Settings {
	return Settings{
		Reset:          Earliest,
		SessionTimeout: 45 * time.Second, HeartbeatInterval: 3 * time.Second, MaxPollInterval: 5 * time.Minute,
		MaxPollRecords:     500,
		Fetch:              fetch.Limits{MinBytes: 1, MaxBytes: 50 << 20, PartitionBytes: 1 << 20, MaxWait: 500 * time.Millisecond, ReadCommitted: true},
		AutoCommitInterval: 5 * time.Second,
	}
}

const autoCommitKey = "enable.auto.commit"

// setters parse each key's value into s.
func (s *Settings) setters() map[string]func(string) error {
	return map[string]func(string) error{
		"auto.offset.reset":             oneOf(&s.Reset, map[string]Reset{"earliest": Earliest, "latest": Latest, "none": NoReset}),
		"isolation.level":               oneOf(&s.Fetch.ReadCommitted, map[string]bool{"read_committed": true, "read_uncommitted": false}),
		"client.id":                     s.setClientID,
		"group.instance.id":             s.setInstanceID,
		"partition.assignment.strategy": s.setAssignors,
		"session.timeout.ms":            milliseconds(&s.SessionTimeout, 1),
		"heartbeat.interval.ms":         milliseconds(&s.HeartbeatInterval, 1),
		"max.poll.interval.ms":          milliseconds(&s.MaxPollInterval, 1),
		"max.poll.records":              number(&s.MaxPollRecords, 1),
		"fetch.min.bytes":               number(&s.Fetch.MinBytes, 0),
		"fetch.max.bytes":               number(&s.Fetch.MaxBytes, 1),
		"fetch.max.wait.ms":             milliseconds(&s.Fetch.MaxWait, 0),
		"max.partition.fetch.bytes":     number(&s.Fetch.PartitionBytes, 1),
		"auto.commit.interval.ms":       milliseconds(&s.AutoCommitInterval, 1),
		autoCommitKey:                   oneOf(&s.AutoCommit, map[string]bool{"true": true, "false": false}),
	}
}

// Keys lists the settings' names, sorted.
func Keys() []string { return slices.Sorted(maps.Keys(new(Settings).setters())) }

// FileSettings lays the config file's section over the defaults.
func FileSettings(section map[string]string) (Settings, error) {
	settings := DefaultSettings()
	for _, key := range slices.Sorted(maps.Keys(section)) {
		err := settings.Set(key, section[key])
		if err == nil && settings.AutoCommit {
			err = errors.New(autoCommitKey + " is for the command line only, so that no file makes lagtop commit")
		}
		if err != nil {
			return Settings{}, fmt.Errorf("in the config file's consumer section: %w", err)
		}
	}
	return settings, nil
}

// Set changes one setting. [Settings.Validate] should follow the last.
func (s *Settings) Set(key, value string) error {
	set, known := s.setters()[key]
	switch {
	case key == "group.id":
		return errors.New("group.id is not a setting here; name the group with --group")
	case !known:
		return unknownSetting(key)
	}
	if err := set(strings.TrimSpace(value)); err != nil {
		return fmt.Errorf("%s cannot be %q: %w", key, value, err)
	}
	return nil
}

var (
	plainKey = regexp.MustCompile(`^[a-z]+(\.[a-z]+)*$`)
	loginKey = regexp.MustCompile(`^(sasl|ssl)\.|password|secret|auth|token`)
)

// unknownSetting quotes only a key that cannot end in a secret whose "=" was forgotten.
func unknownSetting(key string) error {
	hint, all := suggest.Hint(key, Keys()), "; the settings are "+strings.Join(Keys(), ", ")
	if hint != "" || plainKey.MatchString(key) && !loginKey.MatchString(key) {
		return fmt.Errorf("unknown setting %q%s", key, cmp.Or(hint, all))
	}
	return errors.New("one of the settings is unknown" + all)
}

// Validate finds settings that contradict each other.
func (s *Settings) Validate() error {
	if s.HeartbeatInterval >= s.SessionTimeout {
		return fmt.Errorf("heartbeat.interval.ms (%d) must be less than session.timeout.ms (%d)", s.HeartbeatInterval.Milliseconds(), s.SessionTimeout.Milliseconds())
	}
	if s.Fetch.MinBytes > s.Fetch.MaxBytes {
		return fmt.Errorf("fetch.min.bytes (%d) must not exceed fetch.max.bytes (%d)", s.Fetch.MinBytes, s.Fetch.MaxBytes)
	}
	return nil
}

func oneOf[T any](field *T, choices map[string]T) func(string) error {
	return func(text string) error {
		choice, ok := choices[strings.ToLower(text)]
		if !ok {
			return errors.New("choose one of " + strings.Join(slices.Sorted(maps.Keys(choices)), ", "))
		}
		*field = choice
		return nil
	}
}

func number(field *int32, minimum int64) func(string) error {
	return func(text string) error {
		n, err := strconv.ParseInt(text, 10, 32)
		if err != nil || n < minimum {
			return fmt.Errorf("give a whole number from %d to %d", minimum, math.MaxInt32)
		}
		*field = int32(n)
		return nil
	}
}

func milliseconds(field *time.Duration, minimum int64) func(string) error {
	return func(text string) error {
		var n int32
		err := number(&n, minimum)(text)
		if err == nil {
			*field = time.Duration(n) * time.Millisecond
		}
		return err
	}
}

func (s *Settings) setClientID(id string) error {
	const maxLength = 1024
	if id == "" || len(id) > maxLength {
		return fmt.Errorf("give a name of 1 to %d bytes", maxLength)
	}
	s.ClientID = id
	return nil
}

var instanceIDPattern = regexp.MustCompile(`^[\w.-]+$`)

func (s *Settings) setInstanceID(id string) error {
	if !instanceIDPattern.MatchString(id) || len(id) > 249 {
		return errors.New("give 1 to 249 letters, digits, dots, dashes and underscores")
	}
	s.InstanceID = id
	return nil
}

// setAssignors takes the protocol's names and Java's class names.
func (s *Settings) setAssignors(list string) error {
	choices := map[string]member.Assignor{}
	for _, assignor := range member.Assignors() {
		choices[strings.ReplaceAll(string(assignor), "-", "")] = assignor
	}
	s.Assignors = nil
	for name := range strings.SplitSeq(strings.ToLower(list), ",") {
		name = strings.TrimPrefix(strings.TrimSpace(name), "org.apache.kafka.clients.consumer.")
		assignor, known := choices[strings.ReplaceAll(strings.TrimSuffix(name, "assignor"), "-", "")]
		if !known {
			return errors.New("list some of range, roundrobin, sticky and cooperative-sticky")
		}
		if !slices.Contains(s.Assignors, assignor) {
			s.Assignors = append(s.Assignors, assignor)
		}
	}
	return nil
}
