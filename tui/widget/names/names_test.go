package names_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"lagtop/internal/terminal/grid"
	"lagtop/internal/testkit/seeded"
	"lagtop/model"
	"lagtop/theme"
	"lagtop/tui/widget/names"
)

func TestMain(m *testing.M) { seeded.Main(m, 200) }

func newSet(all ...string) *names.Set {
	return names.NewSet(theme.New(theme.Terminal{Unicode: true}), all...)
}

func labels(set *names.Set, all []string, width int) []string {
	fitted := make([]string, len(all))
	for i, name := range all {
		fitted[i] = set.Fit(name, width)
	}
	return fitted
}

func TestWhatDiffersIsKept(t *testing.T) {
	for _, c := range []struct {
		scenario    string
		width       int
		names, want string
	}{
		{"in the middle", 24,
			"acme.production.eu.billing.consumer.main acme.production.eu.shipping.consumer.main acme.production.us.billing.consumer.main",
			"acme…eu.billing…main acme…eu.shipping…main acme…us.billing…main"},
		{"also after the first difference", 20,
			"eu_data_platform_ingest_clicks_worker us_data_platform_ingest_orders_worker",
			"eu…clicks_worker us…orders_worker"},
		{"in camel case", 16, "AcmeProductionOrdersServiceGroup AcmeProductionRefundsServiceGroup", "Acme…Orders… Acme…Refunds…"},
		{"with no separators", 16, "corpproductionbillingconsumer corpproductionshippingconsumer", "corpp…billingco… corpp…shippingc…"},
		{"in wide characters", 12, "生产环境欧洲区域的主要订单消费者 生产环境欧洲区域的主要支付消费者", "生…订单消费… 生…支付消费…"},
		{"the whole number", 16, "pipeline-enrichment-00017-worker pipeline-enrichment-00018-worker", "pipeline…00017… pipeline…00018…"},
		{"where one name continues another", 20, "acme.production.billing.main acme.production.billing.main.dlq", "acme…billing.main acme…billin…main.dlq"},
		{"in two places", 20,
			"billing-7d9f8c6b5-x2k4p-StreamThread-1-consumer billing-7d9f8c6b5-x2k4p-StreamThread-2-consumer billing-7d9f8c6b5-q8m1z-StreamThread-1-consumer",
			"billing…x2k4p…1… billing…x2k4p…2… billing…q8m1z…1…"},
		{"a name that fits is whole", 12, "billing billing-v2", "billing billing-v2"},
	} {
		all := strings.Fields(c.names)
		if diff := cmp.Diff(strings.Fields(c.want), labels(newSet(all...), all, c.width)); diff != "" {
			t.Errorf("%s:\n%s", c.scenario, diff)
		}
	}
}

func TestLabelsHoldStill(t *testing.T) {
	family := strings.Fields("acme.production.eu.billing.consumer.main acme.production.eu.shipping.consumer.main acme.production.us.billing.consumer.main")
	set := newSet(family...)
	want := labels(set, family, 24)
	for _, step := range []struct {
		scenario string
		names    []string
	}{
		{"in another order", []string{family[2], family[0], family[1]}},
		{"beside unrelated names", append([]string{"accounts-main", "console-consumer-4711", "zebra.production"}, family...)},
		{"while siblings are away", family[:1]},
	} {
		set.Update(step.names)
		if diff := cmp.Diff(want, labels(set, family, 24)); diff != "" {
			t.Errorf("%s:\n%s", step.scenario, diff)
		}
	}
}

func TestNamesThatHaveLongGoneAreForgotten(t *testing.T) {
	const stays = "acme.production.eu.billing.consumer.main"
	set := newSet(stays, "acme.production.us.billing.consumer.main")
	for i := range 300 {
		set.Update([]string{stays, fmt.Sprint("console-consumer-", i)})
	}
	if got, want := set.Fit(stays, 20), newSet(stays).Fit(stays, 20); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// family has names that are one template with some of its words changed.
func family(t *rapid.T) []string {
	word := rapid.OneOf(rapid.StringMatching(`[abAB01]{1,12}`), rapid.SampledFrom([]string{"production", "eu", "订单", "e\u0301", "\x1b[2J", "\xff"}))
	separator := rapid.SampledFrom([]string{".", "-", "__", "", " ", "/"}).Draw(t, "separator")
	template := rapid.SliceOfN(word, 2, 9).Draw(t, "template")
	return rapid.SliceOfNDistinct(rapid.Custom(func(t *rapid.T) string {
		words := append([]string{}, template...)
		for range rapid.IntRange(1, 3).Draw(t, "changes") {
			words[rapid.IntRange(0, len(words)-1).Draw(t, "at")] = word.Draw(t, "word")
		}
		return strings.Join(words, separator)
	}), 1, 30, rapid.ID).Draw(t, "names")
}

func TestLabelsFitAreTrueAndDiffer(t *testing.T) {
	const roomToDiffer = 6
	look := theme.New(theme.Terminal{Unicode: true})
	rapid.Check(t, func(t *rapid.T) {
		all, width := family(t), rapid.IntRange(0, 30).Draw(t, "width")
		drawn := map[string]string{}
		for i, label := range labels(newSet(all...), all, width) {
			unnumbered, _, _ := strings.Cut(label, "#")
			pattern := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(unnumbered), "…", ".+") + "$")
			if grid.Width(label) > width || width > 0 && !pattern.MatchString(look.Text(all[i])) {
				t.Fatalf("%q in %d cells is %q", all[i], width, label)
			}
			if other, taken := drawn[label]; taken && width >= roomToDiffer {
				t.Fatalf("%q and %q are both %q", other, all[i], label)
			}
			drawn[label] = all[i]
		}
	})
}

func TestNamesThatEachDifferInAnotherPlaceDiffer(t *testing.T) {
	const length = 80
	var all []string
	for i := range length {
		all = append(all, strings.Repeat("a", i)+"b"+strings.Repeat("a", length-i))
	}
	drawn := map[string]bool{}
	for _, label := range labels(newSet(all...), all, 24) {
		drawn[label] = true
	}
	if len(drawn) != len(all) {
		t.Errorf("%d labels for %d names", len(drawn), len(all))
	}
}

func TestADifferenceThatDidNotFitIsShownWhereItIsNeeded(t *testing.T) {
	var all []string
	for n := range 16 {
		all = append(all, fmt.Sprintf("zone.%d.rack.%d.host.%d.slot.%d.main", n>>3, n>>2&1, n>>1&1, n&1))
	}
	if got := labels(newSet(all...), []string{all[0], all[8]}, 7); got[0] != "…0…0…0…" || got[1] != "…1…0…0…" {
		t.Errorf("got %q", got)
	}
}

func TestListsKeepPartitionNumbersAndCountTheRest(t *testing.T) {
	const orders, refunds = "acme.production.orders.events.v1", "acme.production.refunds.events.v1"
	set := newSet(orders, refunds)
	on := func(topic string, numbers ...int32) (partitions []model.TopicPartition) {
		for _, n := range numbers {
			partitions = append(partitions, model.TopicPartition{Topic: topic, Partition: n})
		}
		return partitions
	}
	both := append(on(orders, 0, 1, 2), on(refunds, 4)...)
	for _, c := range []struct {
		partitions []model.TopicPartition
		width      int
		want       string
	}{
		{on(orders, 9), 17, "acme…orders…v1/9"},
		{on(orders, 10), 17, "acme…orders…v1/10"},
		{both, 72, orders + "/0-2 " + refunds + "/4"},
		{both, 71, orders + "/0-2 +1"},
		{both, 21, "acme…orders…v1/0-2 +1"},
		{on(orders, 0, 2, 4, 6, 8, 10, 12, 14), 24, "acme…orders…/0,2,4,6,8,…"},
		{nil, 10, ""},
	} {
		if got := set.FitList(names.Partitions(c.partitions...), c.width); got != c.want {
			t.Errorf("%v in %d cells: got %q, want %q", c.partitions, c.width, got, c.want)
		}
	}
}

// BenchmarkSet measures, with 100,000 names, a refresh that changes none, one that adds one, and a page of labels.
func BenchmarkSet(b *testing.B) {
	all := make([]string, 100_000)
	for i := range all {
		all[i] = fmt.Sprintf("acme.production.region-%d.service-%03d.consumer-%02d.main", i/10_000, i/100%100, i%100)
	}
	set := newSet(all...)
	b.Run("same", func(b *testing.B) {
		for b.Loop() {
			set.Update(all)
		}
	})
	b.Run("added", func(b *testing.B) {
		more := append([]string{""}, all...)
		for i := 0; b.Loop(); i++ {
			more[0] = fmt.Sprint("aardvark-", i)
			set.Update(more)
		}
	})
	b.Run("page", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			from := i * 60 % (len(all) - 60)
			labels(set, all[from:from+60], 24)
		}
	})
}
