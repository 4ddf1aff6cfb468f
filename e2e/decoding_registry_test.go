package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/internal/testkit/registrytest"
)

const visitAvro, visitJSON = "\x08home\x0e", `{"page":"home","seconds":7}`

func decodeInContexts(t *testing.T, k *kafkatest.Cluster) {
	visits := topicOfValues(t, k, framed(5, []byte(visitAvro)))
	payments := topicOfValues(t, k, framed(5, []byte("\x06EUR\x64")))
	deliveries := topicOfValues(t, k, framed(7, []byte("\x0aGhent")))
	schemas := registrytest.Shop()
	for i := range schemas {
		schemas[i].Subject = strings.NewReplacer("visits", visits, "payments", payments, "deliveries", deliveries).Replace(schemas[i].Subject)
	}
	registry, u := registrytest.Start(t, http.StatusNotFound, schemas...), newUser(t)
	const paymentJSON = `{"currency":"EUR","cents":50}`
	args := []string{"--schema-registry", registry.URL, "--until", "end"}
	u.consume(k, append(args, visits, payments, deliveries)...).exits(0).prints(visitJSON, paymentJSON, `{"to":{"city":"Ghent"}}`)

	parked := k.Topic(t, 1)
	u.consume(k, append(args, payments, "--exec", "false", "--retries", "0", "--park", parked)...).complains("1 parked")
	u.consume(k, append(args, parked, "-oraw")...).exits(0).printsExactly(paymentJSON + "\n")
}

// longNaming is a long that looks like a frame with that id.
func longNaming(id int) []byte { return []byte{0, 0, 0, byte(id >> 8), byte(id), 0, 0, 0} }

func longKeysAreNoSchemas(t *testing.T, k *kafkatest.Cluster) {
	const count = 100
	topic := k.Topic(t, 1)
	var records []*kgo.Record
	for i := range count {
		records = append(records, &kgo.Record{Topic: topic, Key: longNaming(1000 + i), Value: framed(5, []byte(visitAvro))})
	}
	k.Produce(t, records...)
	for name, c := range map[string]struct {
		args       []string
		prints     string
		maxLookUps int
	}{
		"raw":       {[]string{"--commit=sync", "-oraw"}, visitJSON, 0},
		"format":    {[]string{"--commit=sync", "-f", "%o %s"}, visitJSON, 0},
		"filter":    {[]string{"--commit=sync", "-oraw", "--filter", ".value.seconds == 7"}, visitJSON, 0},
		"forward":   {[]string{"--join", "--forward", k.Topic(t, 1), "--filter", ".value.seconds == 7"}, "", 0},
		"json":      {[]string{"--commit=sync", "-ojson"}, "give --key-format long", 50},
		"a command": {[]string{"--commit=auto", "--exec", `echo $LAGTOP_KEY_FORMAT`}, "base64", 50},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			registry, group := registrytest.Start(t, http.StatusForbidden, registrytest.Shop()...), kafkatest.Name("visits")
			r := newUser(t).consume(k, append(c.args, topic, "--group", group, "--from", "earliest", "--until", "end", "--schema-registry", registry.URL)...)
			r.exits(0).prints(c.prints).complains(fmt.Sprintf("done %d, failed 0, committed %[1]d\n", count))
			if got := registry.Requests("-key"); got > c.maxLookUps || strings.Contains(r.Stderr, "left as bytes") {
				t.Errorf("%d look-ups of keys: %v", got, r)
			}
			wantOffsets(t, k, group, topic, count)
		})
	}
}

// The last value would decode, so it must not be committed as bytes just because it was not looked up.
func unknownValuesStopACommit(t *testing.T, k *kafkatest.Cluster) {
	topic, group := k.Topic(t, 1), kafkatest.Name("visits")
	var records []*kgo.Record
	for i := range 200 {
		records = append(records, &kgo.Record{Topic: topic, Value: longNaming(1000 + i)})
	}
	k.Produce(t, append(records, &kgo.Record{Topic: topic, Value: framed(5, []byte(visitAvro))})...)
	args := []string{topic, "--from", "earliest", "--until", "end", "--schema-registry", registrytest.Start(t, http.StatusNotFound, registrytest.Shop()...).URL}
	newUser(t).consume(k, args...).exits(0).prints("not looked up").complains("done 201")
	newUser(t).consume(k, append(args, "--group", group, "--commit", "sync")...).exits(1).complains("not looked up", "give --value-format")
	if got := k.Committed(t, group, topic, 0); got >= 200 {
		t.Errorf("it committed %d", got)
	}
}
