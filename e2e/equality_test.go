//go:build kafka

package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"lagtop/internal/testkit/kafkatest"
)

// offsetLine is a line of Kafka's consumer-groups tool, which prints "-" for what is absent.
type offsetLine struct{ Committed, End, Lag, MemberID, Host, ClientID string }

// Set KAFKATEST_SEED to try other states.
func TestOffsetsAndOwnersEqualThoseOfKafkasTool(t *testing.T) {
	t.Parallel()
	seed, _ := strconv.ParseUint(os.Getenv("KAFKATEST_SEED"), 10, 64)
	onBothReleases(t, func(t *testing.T, k *kafkatest.Cluster, release kafkatest.Release) {
		kinds := []kafkatest.Kind{kafkatest.Classic}
		if release == kafkatest.Latest {
			kinds = append(kinds, kafkatest.KIP848)
		}
		groups := makeRandomGroups(t, k, rand.New(rand.NewPCG(seed, uint64(len(kinds)))), kinds)

		commits := func() (all []map[kafkatest.Partition]kafkatest.Commit) {
			for _, group := range groups {
				all = append(all, k.Commits(t, group))
			}
			return all
		}
		var ours, theirs map[string]offsetLine
		kafkatest.Until(t, "no commit moves while both tools look", func() bool {
			before := commits()
			ours, theirs = offsetsByLagtop(t, k, groups), offsetsByKafkasTool(t, k, groups)
			return cmp.Equal(before, commits())
		})
		if diff := cmp.Diff(theirs, ours); diff != "" {
			t.Errorf("seed %d (-Kafka +lagtop):\n%s", seed, diff)
		}

		cases := map[string]int{}
		for _, line := range theirs {
			cases[fmt.Sprintf("owned %v, committed %v", line.MemberID != "-", line.Committed != "-")]++
		}
		if t.Logf("compared %d partitions: %v", len(theirs), cases); len(cases) < 3 {
			t.Error("the states are too alike to prove much")
		}
	})
}

// makeRandomGroups returns groups that will come to rest: their members stop at some offset, or never commit.
func makeRandomGroups(t *testing.T, k *kafkatest.Cluster, random *rand.Rand, kinds []kafkatest.Kind) (groups []string) {
	topics, ends := makeRandomLogs(t, k, random)
	var teams [][]*kafkatest.Member
	for i := range 12 {
		config := kafkatest.Consumer{Group: kafkatest.Name("random"), Kind: kinds[i%len(kinds)], BlockAt: map[kafkatest.Partition]int64{}}
		config.Commit = []kafkatest.CommitStyle{kafkatest.Never, kafkatest.AfterBatch, kafkatest.AfterBatch}[i%3]
		if config.Kind == kafkatest.Classic {
			config.Assignor = []string{"range", "roundrobin", "sticky", "cooperative-sticky"}[random.IntN(4)]
		}
		commits := map[kafkatest.Partition]kafkatest.Commit{}
		for n, topic := range random.Perm(len(topics))[:1+random.IntN(3)] {
			if n < 2 { // a third topic is one that the group no longer reads
				config.Topics = append(config.Topics, topics[topic])
			}
			for index, end := range ends[topic] {
				p := kafkatest.Partition{Topic: topics[topic], Index: int32(index)}
				config.BlockAt[p] = random.Int64N(end + 1)
				if len(commits) == 0 || random.IntN(3) > 0 {
					commits[p] = kafkatest.Commit{Offset: random.Int64N(end + end/5 + 2)} // some lie outside the log
				}
			}
		}
		k.SetCommits(t, config.Group, commits)
		groups = append(groups, config.Group)
		if i >= 8 {
			continue
		}
		var team []*kafkatest.Member
		for range 1 + random.IntN(3) {
			config.InstanceID = ""
			if random.IntN(4) == 0 {
				config.InstanceID = kafkatest.Name("static")
			}
			team = append(team, k.Consume(t, config))
		}
		teams = append(teams, team)
	}
	for _, team := range teams {
		kafkatest.Settle(t, team...)
	}
	return groups
}

// makeRandomLogs has empty partitions, transactions in each state, and logs whose start is deleted.
func makeRandomLogs(t *testing.T, k *kafkatest.Cluster, random *rand.Rand) (topics []string, ends [][]int64) {
	for range 5 {
		partitions := 1 + random.Int32N(6)
		topic := k.Topic(t, partitions)
		var topicEnds []int64
		for p := range partitions {
			count := random.IntN(300) * min(1, random.IntN(6))
			k.Fill(t, topic, p, count)
			switch tail := kafkatest.Records(topic, p, 1+random.IntN(5)); random.IntN(8) {
			case 0:
				k.Begin(t, tail...).Commit(t)
			case 1:
				k.Begin(t, tail...).Abort(t)
			case 2:
				k.Begin(t, tail...)
			case 3, 4:
				k.DeleteRecords(t, topic, p, random.Int64N(int64(count)+1))
			}
			topicEnds = append(topicEnds, k.End(t, topic, p))
		}
		topics, ends = append(topics, topic), append(ends, topicEnds)
	}
	return topics, ends
}

func offsetsByKafkasTool(t *testing.T, k *kafkatest.Cluster, groups []string) map[string]offsetLine {
	args := []string{"--describe", "--timeout", "60000"}
	for _, group := range groups {
		args = append(args, "--group", group)
	}
	lines := map[string]offsetLine{}
	for line := range strings.Lines(k.Tool(t, kafkatest.ConsumerGroups, args...)) {
		if f := strings.Fields(line); len(f) == 9 && strings.HasPrefix(f[0], "random-") && f[1] != "-" {
			lines[strings.Join(f[:3], " ")] = offsetLine{f[3], f[4], f[5], f[6], strings.TrimPrefix(f[7], "/"), f[8]}
		}
	}
	return lines
}

func offsetsByLagtop(t *testing.T, k *kafkatest.Cluster, groups []string) map[string]offsetLine {
	doc := decodeJSON[document](newUser(t).run(append([]string{"describe", "-b", k.Addr, "-o", "json"}, groups...)...).exits(0))
	lines := map[string]offsetLine{}
	for _, g := range doc.Groups {
		for _, p := range g.Partitions {
			line := offsetLine{numberOrDash(p.Committed), numberOrDash(p.End), numberOrDash(p.OffsetLag), "-", "-", "-"}
			for _, m := range g.Members {
				if m.MemberID == p.MemberID {
					line.MemberID, line.Host, line.ClientID = m.MemberID, m.Host, m.ClientID
				}
			}
			lines[fmt.Sprint(g.Group, " ", p.Topic, " ", p.Partition)] = line
		}
	}
	return lines
}
