package replay

import (
	"fmt"
	"strings"
	"testing"

	"lagtop/model"
)

func TestTheOriginOfACopy(t *testing.T) {
	const (
		parked  = "lagtop.group=billing lagtop.topic=orders lagtop.partition=3 lagtop.offset=330 lagtop.timestamp=7 lagtop.error=exit"
		connect = "__connect.errors.topic=orders __connect.errors.partition=3 __connect.errors.offset=330 __connect.errors.connector.name=s3 __connect.errors.stage=TASK_PUT"
		spring  = "PREFIXexception-fqcn=E PREFIXoriginal-topic=orders PREFIXoriginal-partition=\x00\x00\x00\x03 PREFIXoriginal-offset=\x00\x00\x00\x00\x00\x00\x01\x4a " +
			"PREFIXoriginal-timestamp=\x00\x00\x00\x00\x00\x00\x00\x07 PREFIXoriginal-timestamp-type=CreateTime kafka_dlt-original-consumer-group=shop"
	)
	deadLetter := strings.ReplaceAll(spring, "PREFIX", "kafka_dlt-")
	for name, c := range map[string]struct{ headers, want string }{
		"parked":                    {"own=1 " + parked, "orders/3:330 at 7 for billing, with [own]"},
		"parked a second time":      {"lagtop.group=g lagtop.topic=older own=1 " + parked, "orders/3:330 at 7 for billing, with [lagtop.group lagtop.topic own]"},
		"Connect":                   {"own=1 " + connect, "orders/3:330 at 99 for connect-s3, with [own]"},
		"Spring":                    {"own=1 " + deadLetter + " custom=1", "orders/3:330 at 7 for shop, with [own custom]"},
		"Spring with retry topics":  {"own=1 retry_topic-attempts=1 " + strings.ReplaceAll(spring, "PREFIX", "kafka_") + " retry_topic-attempts=2", "orders/3:330 at 7 for shop, with [own]"},
		"Spring a second time":      {"kafka_dlt-original-topic=older " + deadLetter, "orders/3:330 at 7 for shop, with []"},
		"parked from a dead letter": {"__connect.errors.topic=older " + parked, "orders/3:330 at 7 for billing, with [__connect.errors.topic]"},
		"no origin":                 {"own=1", "dead/0:5 at 99 for , with [own]"},
		"no offset":                 {"lagtop.topic=orders lagtop.partition=3", "unusable"},
		"a negative partition":      {strings.Replace(connect, "partition=3", "partition=-1", 1), "unusable"},
		"text for Spring's number":  {strings.Replace(deadLetter, "\x00\x00\x00\x03", "3", 1), "unusable"},
	} {
		record := model.Record{TopicPartition: model.TopicPartition{Topic: "dead"}, Offset: 5, Timestamp: 99}
		for header := range strings.SplitSeq(c.headers, " ") {
			key, value, _ := strings.Cut(header, "=")
			record.Headers = append(record.Headers, model.Header{Key: []byte(key), Value: []byte(value)})
		}
		got := "unusable"
		if found, err := fromTopic(&record, conventions()); err == nil {
			var kept []string
			for _, header := range found.original().Headers {
				kept = append(kept, string(header.Key))
			}
			got = fmt.Sprintf("%s at %d for %s, with %s", found.ID(), found.Timestamp, found.group, kept)
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
