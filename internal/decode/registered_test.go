package decode

import (
	"encoding/binary"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"lagtop/internal/decode/registry"
	"lagtop/internal/testkit/registrytest"
	"lagtop/model"
)

const visit, payment = "\x00\x00\x00\x00\x05\x08home\x0e", "\x00\x00\x00\x00\x05\x06EUR\x64"

// shop's clock stands still until the test moves it.
func shop(t *testing.T, unknownStatus int) (_ *Formats, _ *registrytest.Registry, clock *time.Time) {
	server := registrytest.Start(t, unknownStatus, registrytest.Shop()...)
	formats, err := New(t.Context(), Choice{}, nil, registry.Settings{URLs: []string{server.URL}})
	if err != nil {
		t.Fatal(err)
	}
	clock = new(time.Now())
	formats.schemas.now = func() time.Time { return *clock }
	return formats, server, clock
}

func recordIn(topic string, key []byte, value string) *model.Record {
	return &model.Record{TopicPartition: model.TopicPartition{Topic: topic}, Key: key, Value: []byte(value)}
}

// longNaming is a long that looks like a frame with that id.
func longNaming(id int) []byte { return binary.BigEndian.AppendUint64(nil, uint64(id)<<24) }

func TestOneIDIsASchemaInEachContext(t *testing.T) {
	formats, server, _ := shop(t, http.StatusNotFound)
	parked := recordIn("dead-letters", nil, payment)
	parked.Headers = []model.Header{{Key: []byte("lagtop.topic"), Value: []byte("payments")}}
	decoder := formats.NewDecoder()
	for range 2 {
		for record, want := range map[*model.Record]string{
			recordIn("visits", nil, visit):     `{"page":"home","seconds":7}`,
			recordIn("no-subject", nil, visit): `{"page":"home","seconds":7}`,
			recordIn("payments", nil, payment): `{"currency":"EUR","cents":50}`,
			parked:                             `{"currency":"EUR","cents":50}`,
			recordIn("deliveries", nil, "\x00\x00\x00\x00\x07\x0aGhent"): `{"to":{"city":"Ghent"}}`,
		} {
			if got := decoder.Decode(t.Context(), record).Value; string(got.Data) != want {
				t.Errorf("%s: got %q, %v", record.Topic, got.Data, got.Err)
			}
		}
	}
	if got := server.Requests("/ids/"); got != 4 {
		t.Errorf("%d requests for four subjects", got)
	}
	// This key has a long's size, and is none.
	if got := decoder.Decode(t.Context(), recordIn("payments", []byte("\x00\x00\x00\x00\x08\x80\x80\x01"), payment)).Key; string(got.Data) != "8192" {
		t.Errorf("the key is %q, %v", got.Data, got.Err)
	}
}

func TestAFieldThatIsNotWantedIsNotLookedUp(t *testing.T) {
	formats, server, _ := shop(t, http.StatusForbidden)
	r := formats.NewDecoder().Only(Value).Decode(t.Context(), recordIn("visits", longNaming(1000), visit))
	if r.Key.Err != nil || r.Key.Format != Bytes || r.Value.Format != Avro || server.Requests("-key") > 0 {
		t.Errorf("got %+v and %+v", r.Key, r.Value)
	}
}

func TestLookUpsOfLongKeysAreBounded(t *testing.T) {
	for _, status := range []int{http.StatusNotFound, http.StatusForbidden} {
		formats, server, _ := shop(t, status)
		decoder := formats.NewDecoder()
		for id := range 2000 {
			if r := decoder.Decode(t.Context(), recordIn("visits", longNaming(id), visit)); r.Undecoded() != nil || r.Key.Format != Bytes {
				t.Fatalf("%d, id %d: got %+v and %+v", status, id, r.Key, r.Value)
			}
		}
		// The ids 5 and 6 exist, and are no failures.
		if got := server.Requests("-key"); got != maxFailures+2 {
			t.Errorf("%d: %d requests", status, got)
		}
	}
}

func TestARefusalPostponesAllButWhatMayBeALongKey(t *testing.T) {
	formats, _, _ := shop(t, http.StatusForbidden)
	r := formats.NewDecoder().Decode(t.Context(), recordIn("visits", append(longNaming(9), 0), string(longNaming(9))))
	if !r.Key.Postponed() || !r.Value.Postponed() {
		t.Errorf("got %v and %v", r.Key.Err, r.Value.Err)
	}
}

func TestLookUpsResumeAfterTooManyFailures(t *testing.T) {
	formats, _, clock := shop(t, http.StatusNotFound)
	decoder := formats.NewDecoder()
	valueErr := func(topic, value string) error {
		return decoder.Decode(t.Context(), recordIn(topic, nil, value)).Value.Err
	}
	for id := range maxFailures {
		if err := valueErr("visits", string(longNaming(1000+id))); !errors.Is(err, registry.ErrNotFound) || errors.Is(err, ErrNotLookedUp) {
			t.Fatalf("id %d: %v", id, err)
		}
	}
	if err := valueErr("visits", visit); !errors.Is(err, ErrNotLookedUp) {
		t.Errorf("past the budget: %v", err)
	}
	if err := valueErr("payments", payment); err != nil {
		t.Errorf("in another topic: %v", err)
	}
	*clock = clock.Add(failureInterval)
	if err := valueErr("visits", visit); err != nil {
		t.Errorf("later: %v", err)
	}
}

func TestFramedBytesHaveNoLength(t *testing.T) {
	server := registrytest.Start(t, http.StatusNotFound, registrytest.Schema{Subject: "blobs-value", ID: 1, Text: `"bytes"`})
	file := filepath.Join(t.TempDir(), "blob.avsc")
	if err := os.WriteFile(file, []byte(`"bytes"`), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ format, value, want string }{
		{"auto", "\x00\x00\x00\x00\x01\x02a", `"AmE="`},
		{file, "\x00\x00\x00\x00\x01\x02a", `"AmE="`},
		{file, "\x02a", `"YQ=="`},
	} {
		formats, err := New(t.Context(), Choice{Value: c.format}, nil, registry.Settings{URLs: []string{server.URL}})
		if err != nil {
			t.Fatal(err)
		}
		if got := formats.NewDecoder().Decode(t.Context(), recordIn("blobs", nil, c.value)).Value; string(got.Data) != c.want {
			t.Errorf("%q as %s: got %s, %v", c.value, c.format, got.Data, got.Err)
		}
	}
}
