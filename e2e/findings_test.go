//go:build kafka

package e2e

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
)

// startKafkaWithACLs runs a broker that allows everything until told otherwise.
func startKafkaWithACLs(t *testing.T) *kafkatest.Cluster {
	return kafkatest.Start(t, kafkatest.Config{Settings: []string{
		"authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer", "allow.everyone.if.no.acl.found=true",
	}}).Cluster
}

// closeOffsetsTopic leaves only the right to describe it.
func closeOffsetsTopic(t *testing.T, k *kafkatest.Cluster) {
	created := k.Request(t, &kmsg.CreateACLsRequest{Creations: []kmsg.CreateACLsRequestCreation{{
		ResourceType: kmsg.ACLResourceTypeTopic, ResourceName: "__consumer_offsets", ResourcePatternType: kmsg.ACLResourcePatternTypeLiteral,
		Principal: "User:*", Host: "*", Operation: kmsg.ACLOperationDescribe, PermissionType: kmsg.ACLPermissionTypeAllow,
	}}}).(*kmsg.CreateACLsResponse)
	if err := kerr.ErrorForCode(created.Results[0].ErrorCode); err != nil {
		t.Fatal(err)
	}
	kafkatest.Until(t, "the ACL applies", func() bool {
		request := &kmsg.DescribeConfigsRequest{Resources: []kmsg.DescribeConfigsRequestResource{{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: "__consumer_offsets"}}}
		return k.Request(t, request).(*kmsg.DescribeConfigsResponse).Resources[0].ErrorCode != 0
	})
}

// ward is a cluster of Java consumers, each group on a topic of its own name.
type ward struct {
	*testing.T
	*kafkatest.Cluster
	// want has a regular expression for each group's verdict.
	want    map[string]string
	healthy []string
}

// admit makes a group's topic, with so many records a second on each partition.
func (w *ward) admit(name, want string, rates ...float64) {
	w.want[name] = want
	w.CreateTopic(w, name, int32(len(rates)))
	for p, rate := range rates {
		if rate > 0 {
			w.Traffic(w, name, rate, int32(p))
		}
	}
}

func (w *ward) consume(name string, members int, c kafkatest.Consumer) (started []*kafkatest.Member) {
	c.Group = name
	if c.Topics == nil {
		c.Topics = []string{name}
	}
	if c.CommitEvery == 0 {
		c.CommitEvery = time.Second
	}
	for i := range members {
		c.ClientID = fmt.Sprint(name, "-", i)
		started = append(started, w.Consume(w, c))
	}
	return started
}

// readAndLeave has a consumer read a hundred records of that age and close.
func (w *ward) readAndLeave(name string, age time.Duration) {
	w.FillAt(w, name, 0, 100, time.Now().Add(-age))
	m := w.consume(name, 1, kafkatest.Consumer{})[0]
	m.Await(w, func(s kafkatest.State) bool { return s.Processed >= 100 })
	m.Close(w)
}

func (w *ward) admitHealthy() {
	w.CreateTopic(w, "busy", 2)
	w.Traffic(w, "busy", 20, 0, 1)
	w.CreateTopic(w, "quiet", 1)
	w.FillAt(w, "quiet", 0, 10, time.Now().Add(-72*time.Hour))
	w.Begin(w, kafkatest.Records("quiet", 0, 1)...).Commit(w)
	busy := []string{"busy"}
	for name, c := range map[string]kafkatest.Consumer{
		"auto":     {Topics: busy, Commit: kafkatest.Auto, CommitEvery: 5 * time.Second},
		"kip-848":  {Topics: busy, Kind: kafkatest.KIP848},
		"flink":    {Topics: busy, Kind: kafkatest.Standalone, CommitEvery: 3 * time.Second},
		"rare":     {Topics: busy, CommitEvery: 45 * time.Second},
		"marker":   {Topics: []string{"quiet"}},
		"over-age": {Topics: busy, CommitEvery: 20 * time.Second},
	} {
		w.consume(name, 1, c)
		w.want[name] = `^ok$`
		if name != "over-age" {
			w.healthy = append(w.healthy, name)
		}
	}
	w.want["rare"], w.want["over-age"] = `^(ok|learning|unknown)$`, `^critical threshold: The oldest unread record has waited`
}

func (w *ward) admitSick() {
	w.admit("stopped", `^critical stopped: .* nobody is consuming`, 5)
	service := w.consume("stopped", 1, kafkatest.Consumer{})[0]

	w.admit("stuck", `^critical stalled: .*stuck-1 \(127.0.0.1\) is still in the group but commits nothing, while the other members advance`, 5, 5)
	stuck := w.consume("stuck", 2, kafkatest.Consumer{})
	kafkatest.Settle(w, stuck...)
	kafkatest.Until(w, "both members have shown their pace", func() bool {
		return min(w.Committed(w, "stuck", "stuck", 0), w.Committed(w, "stuck", "stuck", 1)) > 25
	})
	stuck[1].StopPolling(w)

	// The consumer commits by batch, so the bad record may be any later one.
	w.admit("blocked", `^critical stalled: blocked/1 has.*blocked-0 \(127.0.0.1\) is alive.* a record at or after offset 20 may block it`, 5, 5)
	w.consume("blocked", 1, kafkatest.Consumer{BlockAt: map[kafkatest.Partition]int64{{Topic: "blocked", Index: 1}: 20}})

	earlier := time.Now().Add(-5 * time.Minute)
	w.admit("behind", `^warning falling-behind: .* a shortfall of`, 60)
	w.FillAt(w, "behind", 0, 12_000, earlier)
	w.consume("behind", 1, kafkatest.Consumer{Rate: 20})

	w.admit("hot", `^warning skew: hot/0 is a hot partition.* No key is set on 100%`, 80, 4, 4)
	w.FillAt(w, "hot", 0, 15_000, earlier)
	w.consume("hot", 3, kafkatest.Consumer{Rate: 30})

	w.admit("backfill", `^ok catching-up: .* catches up in about`, 0)
	w.FillAt(w, "backfill", 0, 30_000, earlier)
	w.consume("backfill", 1, kafkatest.Consumer{Rate: 50})

	w.admit("spare", `^ok idle-members: spare-1 .* 2 members for 1 partition`, 0)
	w.consume("spare", 2, kafkatest.Consumer{})

	w.admit("grown", `^warning unassigned: No member owns grown/1`, 0)
	kafkatest.Settle(w, w.consume("grown", 1, kafkatest.Consumer{Properties: map[string]string{"metadata.max.age.ms": "3600000"}})...)
	w.AddPartitions(w, "grown", 2)

	w.admit("held", `^ok open-transaction: The commit of held/0 rests at the last stable offset, 200,.* 1,400 records wait`, 0)
	w.Fill(w, "held", 0, 200)
	w.Begin(w, kafkatest.Records("held", 0, 1400)...)
	w.consume("held", 1, kafkatest.Consumer{Properties: map[string]string{"isolation.level": "read_committed"}})

	w.admit("expiring", `^critical stopped: .* retention-risk: Kafka may start to delete unread records of expiring/0 in about [12]\dm`, 0)
	w.ConfigureTopic(w, "expiring", "retention.ms=7200000")
	w.readAndLeave("expiring", 90*time.Minute)
	w.FillAt(w, "expiring", 0, 50, time.Now().Add(-90*time.Minute))

	w.admit("lost", `^critical data-lost: 400 records of lost/0 were deleted unread`, 0)
	w.readAndLeave("lost", 0)
	w.Fill(w, "lost", 0, 400)
	w.DeleteRecords(w, "lost", 0, 500)

	// Offsets from another cluster, as after a migration.
	w.admit("beyond", `^critical past-end: The commit of beyond/0, 9,000, is beyond the end of the log, 100`, 0)
	w.readAndLeave("beyond", 0)
	w.Commit(w, "beyond", "beyond", 9000)

	w.admit("leftover", `^warning stopped: .* It is not known whether this is an outage.* Kafka will drop its offsets in about 6d`, 0)
	w.readAndLeave("leftover", 72*time.Hour)
	w.FillAt(w, "leftover", 0, 50, time.Now().Add(-72*time.Hour))

	kafkatest.Until(w, "it has consumed for 20 s, as a service does", func() bool { return w.Committed(w, "stopped", "stopped", 0) > 100 })
	service.Close(w)
}

// diagnose runs check afresh until each group has had its verdict. No run may warn of a healthy group.
func (w *ward) diagnose(u *user) {
	open := maps.Clone(w.want)
	kafkatest.Eventually(w, func() error {
		var wrong []string
		for _, g := range decodeJSON[document](u.run("check", "-b", w.Addr, "-o", "json").exits(2)).Groups {
			verdict := g.Health
			for _, f := range g.Findings {
				verdict += fmt.Sprintf(" %s: %s", f.Kind, f.Summary)
			}
			if slices.Contains(w.healthy, g.Group) && (g.Health == "warning" || g.Health == "critical") {
				w.Errorf("a false alarm for %s: %s", g.Group, verdict)
			}
			if want, waiting := open[g.Group]; waiting && regexp.MustCompile(want).MatchString(verdict) {
				w.Log(g.Group, verdict)
				delete(open, g.Group)
			} else if waiting {
				wrong = append(wrong, g.Group+" "+verdict+"\n")
			}
		}
		if len(open) > 0 {
			w.Log("not yet:", wrong)
			return fmt.Errorf("want %v", open)
		}
		return nil
	})
}

func TestEachFindingBesideHealthyGroups(t *testing.T) {
	t.Parallel()
	w, u := &ward{T: t, Cluster: startKafkaWithACLs(t), want: map[string]string{}}, newUser(t)
	u.writeFile(".config/lagtop/config.yaml", "groups:\n  - match: over-*\n    max_age: 3s\n")
	w.admitHealthy()
	w.admitSick()
	w.diagnose(u)

	// Without the time of its last commit, a group is judged by the age of its records.
	closeOffsetsTopic(t, w.Cluster)
	w.want["leftover"] = `^ok inactive: No members and no sign of life for 3d`
	// A member that has never been seen to commit may be in one long batch.
	w.want["stuck"] = `^learning$`
	w.diagnose(u)
	u.run("check", "-b", w.Addr, "--for", "0s", "leftover").exits(2).prints("LAGTOP CRITICAL - leftover: stopped")
}
