//go:build kafka

package e2e

import (
	"strings"
	"testing"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/internal/testkit/termtest"
)

func TestAFamilyOfLongNamesCanBeToldApartAt80Columns(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	topic, family := k.Topic(t, 1), kafkatest.Name("zz")
	k.Fill(t, topic, 0, 1000)
	for differs, lag := range map[string]int64{"eu_billing": 111, "eu_refunds": 222, "us_billing": 333} {
		k.Commit(t, family+"_production_platform_"+differs+"_consumer_group_main", topic, 1000-lag)
	}
	screen := newUser(t).open("-b", k.Addr)
	screen.WaitFor("GROUP")
	screen.Press("/", family, termtest.Enter)
	screen.WaitForLine("eu_billing", " 111 ")
	screen.WaitForLine("eu_refunds", " 222 ")
	if line := screen.WaitForLine("us_billing", " 333 "); strings.Contains(line, "production") {
		t.Errorf("what all share is kept: %q", line)
	}
}
