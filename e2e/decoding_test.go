package e2e

import (
	"crypto/tls"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/internal/testkit/sectest"
	"lagtop/internal/testkit/termtest"
)

// The values that the programs in testdata/schemas/write gave to Avro's and Protobuf's own libraries.
const (
	avroOrder = `{"id":9007199254740993,"uuid":"123e4567-e89b-12d3-a456-426614174000","total":{"amount":-1234567890123456789012.50,"currency":"GBP"},` +
		`"discount":0.0750,"exact":3.14159,"day":"1969-07-20","opens":"08:30:00.250","closes":"23:59:59.999999","placed":"2026-03-29T01:30:00.007Z",` +
		`"paid":"1969-12-31T23:59:59.999999Z","traced":"2026-03-29T01:30:00.123456789Z","local":"2026-03-29T02:30:00.000",` +
		`"term":{"months":1,"days":2,"milliseconds":3},"note":"订单 \"42\"\n","gift":true,"weight":0.1,"score":"NaN","token":"AP8=",` +
		`"tags":["a",""],"stock":{"mug":-3},"replaces":null}`
	protobufOrder = `{"order_id":18446744073709551615,"total":{"cents":-1250,"currency":"€"},"status":"PAID",` +
		`"lines":[{"sku":"mug","count":2},{"sku":"","count":0}],"stock":{"mug":-3},"placed":"2026-03-29T01:30:00.007Z","term":"90.500s","note":"",` +
		`"account":0,"token":"AP8=","gift":false,"weight":0.1,"deltas":[-1,2]}`
)

var decodingScenarios = scenarios{
	"through a registry":                decodeThroughARegistry,
	"from files":                        decodeFromFiles,
	"a registry with contexts":          decodeInContexts,
	"long keys that look framed":        longKeysAreNoSchemas,
	"values with ever more unknown ids": unknownValuesStopACommit,
}

func TestDecoding(t *testing.T) { decodingScenarios.run(t, embedded) }

func schemaPath(name string) string {
	path, _ := filepath.Abs(filepath.Join("testdata/schemas", name))
	return path
}

func schemaFile(t *testing.T, name string) []byte {
	content, err := os.ReadFile(schemaPath(name))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func framed(id byte, body []byte) []byte { return append([]byte{0, 0, 0, 0, id}, body...) }

// schemaRegistry has Avro's order as schema 1, Protobuf's as 2, and a JSON Schema as 3.
func schemaRegistry(t *testing.T) http.Handler {
	type reference struct {
		Name    string `json:"name"`
		Subject string `json:"subject"`
		Version int    `json:"version"`
	}
	type schema struct {
		Type       string      `json:"schemaType,omitempty"`
		Text       string      `json:"schema"`
		References []reference `json:"references,omitempty"`
	}
	schemas := map[string]schema{
		"/schemas/ids/1":                          {"", string(schemaFile(t, "order.avsc")), []reference{{"shop.Money", "money", 4}}},
		"/subjects/money/versions/4":              {"", string(schemaFile(t, "money.avsc")), nil},
		"/schemas/ids/2":                          {"PROTOBUF", string(schemaFile(t, "shop/order.proto")), []reference{{"shop/money.proto", "shop/money.proto", 1}}},
		"/subjects/shop%2Fmoney.proto/versions/1": {"PROTOBUF", string(schemaFile(t, "shop/money.proto")), nil},
		"/schemas/ids/3":                          {"JSON", `{"type":"object"}`, nil},
	}
	schemas["/schemas/guids/30313233-3435-3637-3839-616263646566"] = schemas["/schemas/ids/1"]
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if found, ok := schemas[r.URL.EscapedPath()]; ok {
			_ = json.NewEncoder(w).Encode(found)
		} else {
			http.NotFound(w, r)
		}
	})
}

func topicOfValues(t *testing.T, k *kafkatest.Cluster, values ...[]byte) string {
	topic := k.Topic(t, 1)
	for _, value := range values {
		k.Produce(t, &kgo.Record{Topic: topic, Value: value})
	}
	return topic
}

func decodeThroughARegistry(t *testing.T, k *kafkatest.Cluster) {
	registry := httptest.NewServer(schemaRegistry(t))
	defer registry.Close()
	avro := framed(1, schemaFile(t, "order.avro"))
	topic := topicOfValues(t, k, avro, schemaFile(t, "order-framed.pb"), schemaFile(t, "line-framed.pb"), framed(3, []byte(`{"a": 1.0}`)),
		[]byte("plain"), avro[:40], framed(9, []byte("?")))
	u := newUser(t)
	u.consume(k, topic, "--schema-registry", registry.URL, "--until", "end").exits(0).complains("done 7", "2 did not decode").prints(
		`"value":`+avroOrder+`,"value_format":"avro","value_schema":"schema 1, shop.Order"`,
		`"value":`+protobufOrder+`,"value_format":"protobuf","value_schema":"schema 2, shop.Order"`,
		`"value":{"sku":"mug","count":2},"value_format":"protobuf","value_schema":"schema 2, shop.Order.Line"`,
		`"value":{"a":1.0},"value_format":"json-schema"`,
		`"value":"plain","value_format":"text"`,
		`"value_error":"it does not fit schema 1, shop.Order: in the field uuid, the bytes end too early"`,
		`"value":"AAAAAAk/","value_format":"base64","value_error":"schema 9: the Schema Registry does not have it"`,
	)
	u.consume(k, topic, "--schema-registry", registry.URL, "--until", "4", "-f", "%o ", "--filter", `.value.total.currency == "GBP"`).exits(0).printsExactly("0 ")
	u.consume(k, topic, "-n", "1").exits(0).prints("it seems to be of schema 1; give --schema-registry")

	k.Produce(t, &kgo.Record{Topic: topic, Value: avro[5:], Headers: []kgo.RecordHeader{{Key: "__value_schema_id", Value: []byte("\x010123456789abcdef")}}})
	u.consume(k, topic, "--schema-registry", registry.URL, "--from", "-1", "-n", "1", "-oraw").exits(0).printsExactly(avroOrder + "\n")
}

func decodeFromFiles(t *testing.T, k *kafkatest.Cluster) {
	avro := topicOfValues(t, k, schemaFile(t, "order.avro"), framed(1, schemaFile(t, "order.avro")))
	protobuf := topicOfValues(t, k, schemaFile(t, "order.pb"), schemaFile(t, "order-framed.pb"))
	u := newUser(t)
	read := func(topic string, args ...string) result {
		return u.consume(k, append(args, topic, "--until", "end", "-oraw")...)
	}
	read(avro, "--value-format", schemaPath("order.avsc")+","+schemaPath("money.avsc")).exits(0).printsExactly(avroOrder + "\n" + avroOrder + "\n")
	read(avro, "--value-format", schemaPath("order.avsc")).exits(2).complains("name the files that define its types")
	for _, file := range []string{"shop/order.proto#Order", "shop.desc#shop.Order"} {
		read(protobuf, "--value-format", schemaPath(file)).exits(0).printsExactly(protobufOrder + "\n" + protobufOrder + "\n")
	}
	read(protobuf, "--value-format", schemaPath("shop/order.proto")).exits(2).complains("FILE#MESSAGE", "shop.Order and shop.Ping")

	k.Produce(t, &kgo.Record{Topic: protobuf, Key: []byte{0, 0, 1, 0}, Value: schemaFile(t, "order.pb")})
	u.writeFile(".config/lagtop/shop.desc", string(schemaFile(t, "shop.desc")))
	u.writeFile(".config/lagtop/config.yaml", "topics:\n  "+protobuf+": {key_format: int, value_format: 'shop.desc#Order'}")
	u.consume(k, protobuf, "--from", "2", "-n", "1").exits(0).prints(`"key":256,"key_format":"int","value":` + protobufOrder)
	u.consume(k, protobuf, "--from", "2", "-n", "1", "--key-format", "hex").exits(0).prints(`"key":"00000100"`)
	u.pane(k, protobuf).WaitFor(`"order_id": 18446744073709551615`, "protobuf · shop.Order")
}

func TestARegistryWithTLSAndCredentials(t *testing.T) {
	t.Parallel()
	schemas := schemaRegistry(t)
	registry := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if name, password, _ := r.BasicAuth(); len(r.TLS.PeerCertificates) > 0 || name == "ops" && password == "s3:cret" || r.Header.Get("Authorization") == "Bearer t0ken" {
			schemas.ServeHTTP(w, r)
		} else {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	registry.TLS = &tls.Config{Certificates: []tls.Certificate{sectest.Identity("broker.pem")}, ClientAuth: tls.VerifyClientCertIfGiven, ClientCAs: sectest.Roots("ca.pem")}
	registry.StartTLS()
	defer registry.Close()
	k, u := kafkatest.Embedded(t), newUser(t)
	topic := topicOfValues(t, k, framed(1, schemaFile(t, "order.avro")))
	ca := u.writeFile("ca.pem", string(sectest.Store("ca.pem")))
	trusting := "schema.registry.url=" + registry.URL + "\nschema.registry.ssl.truststore.type=PEM\nschema.registry.ssl.truststore.location=" + ca + "\n"
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if id, secret, _ := r.BasicAuth(); id == "ops" && secret == "key" {
			w.Header().Set("Content-Type", "application/json")
			_, _ = w.Write([]byte(`{"access_token":"t0ken","token_type":"Bearer","expires_in":600}`))
		}
	}))
	defer issuer.Close()
	oauth := "bearer.auth.credentials.source=OAUTHBEARER\nbearer.auth.client.id=ops\nbearer.auth.client.secret=key\nbearer.auth.issuer.endpoint.url=" + issuer.URL
	certified := "schema.registry.ssl.keystore.type=PEM\nschema.registry.ssl.keystore.location=" + u.writeFile("client.pem", string(sectest.Store("client.pem")))
	for properties, want := range map[string]string{
		trusting + oauth:     avroOrder,
		trusting + certified: avroOrder,
		trusting + "basic.auth.credentials.source=USER_INFO\nbasic.auth.user.info=ops:s3:cret": avroOrder,
		trusting + "bearer.auth.credentials.source=STATIC_TOKEN\nbearer.auth.token=t0ken":      avroOrder,
		trusting + "basic.auth.user.info=ops:hunter2":                                          "refused the credentials (401)",
		trusting:                              "wants a user and password, or a token",
		"schema.registry.url=" + registry.URL: "unknown authority",
	} {
		r := u.consume(k, topic, "-n", "1", "--command-config", u.writeFile("client.properties", properties)).prints(want)
		if strings.Contains(r.Stdout+r.Stderr, "hunter2") {
			t.Errorf("it shows the password: %v", r)
		}
	}
	u.writeFile(".config/lagtop/config.yaml", "bootstrap_server: "+k.Addr+"\nschema_registry:\n  url: "+registry.URL+"\n  username: ops\n  password_command: echo s3:cret\n  tls: {ca: ~/ca.pem}")
	u.run("consume", topic, "-n", "1").exits(0).prints(avroOrder)

	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("another registry got the credentials")
		}
		schemas.ServeHTTP(w, r)
	}))
	defer other.Close()
	u.run("consume", topic, "-n", "1", "--schema-registry", other.URL).exits(0).prints(avroOrder)
}

func TestASlowRegistryBlocksNoKey(t *testing.T) {
	t.Parallel()
	schemas, held := schemaRegistry(t), make(chan struct{})
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { <-held; schemas.ServeHTTP(w, r) }))
	defer registry.Close()
	answer := sync.OnceFunc(func() { close(held) })
	defer answer()
	k := kafkatest.Embedded(t)
	topic := topicOfValues(t, k, slices.Repeat([][]byte{framed(1, schemaFile(t, "order.avro"))}, 3)...)
	tm := newUser(t).pane(k, topic, "--schema-registry", registry.URL, "--timeout", "5m")
	tm.WaitFor("waiting for the Schema Registry")
	tm.Press("j", termtest.Enter)
	tm.WaitFor("/0 at 1", "esc back")
	answer()
	tm.WaitFor(`"id": 9007199254740993`)
}

func TestNothingIsProcessedOrCommittedWhileTheRegistryIsDown(t *testing.T) {
	t.Parallel()
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	defer registry.Close()
	k := kafkatest.Embedded(t)
	topic := topicOfValues(t, k, []byte("plain"), framed(1, schemaFile(t, "order.avro")))
	args := []string{topic, "--until", "end", "--schema-registry", registry.URL}
	newUser(t).consume(k, args...).exits(1).prints("plain", `"value_format":"base64"`, "answered 503")
	newUser(t).consume(k, append(args, "--group", "g", "--commit", "sync", "--exec", "cat")...).exits(1).printsExactly("plain").complains("answered 503")
	wantOffsets(t, k, "g", topic, 1)
}
