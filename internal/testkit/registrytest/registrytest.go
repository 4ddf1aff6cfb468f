// Package registrytest is a Schema Registry on loopback that resolves ids and subjects across contexts as Confluent's does.
package registrytest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// Schema is version 1 of a subject, which may start with a context such as ":.eu:".
type Schema struct {
	Subject    string      `json:"subject"`
	ID         int         `json:"id"`
	Text       string      `json:"schema"`
	References []Reference `json:"references,omitempty"`
}

// Reference is a type that a schema takes from another subject.
type Reference struct {
	Name    string `json:"name"`
	Subject string `json:"subject"`
	Version int    `json:"version"`
}

// Shop is two contexts that give the ids 5 and 6 to different Avro schemas.
func Shop() []Schema {
	record := func(name, fields string) string {
		return `{"type": "record", "namespace": "shop", "name": "` + name + `", "fields": [` + fields + `]}`
	}
	address := []Reference{{"shop.Address", "address", 1}}
	return []Schema{
		{"visits-value", 5, record("Visit", `{"name": "page", "type": "string"}, {"name": "seconds", "type": "int"}`), nil},
		{"address", 6, record("Address", `{"name": "street", "type": "string"}`), nil},
		{":.eu:payments-value", 5, record("Payment", `{"name": "currency", "type": "string"}, {"name": "cents", "type": "int"}`), nil},
		{":.eu:address", 6, record("Address", `{"name": "city", "type": "string"}`), nil},
		{":.eu:deliveries-value", 7, record("Delivery", `{"name": "to", "type": "shop.Address"}`), address},
		{":.eu:payments-key", 8, `"int"`, nil},
	}
}

// Registry is a running server, which is closed with its test.
type Registry struct {
	URL string

	schemas       []Schema
	unknownStatus int
	mu            sync.Mutex
	requests      []string
}

// Start serves the schemas, and answers unknownStatus for any other.
func Start(t testing.TB, unknownStatus int, schemas ...Schema) *Registry {
	r := &Registry{schemas: schemas, unknownStatus: unknownStatus}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /schemas/ids/{id}", func(w http.ResponseWriter, request *http.Request) {
		hasID := func(s Schema) bool { return strconv.Itoa(s.ID) == request.PathValue("id") }
		subject := request.URL.Query().Get("subject")
		r.answer(w, request,
			func(s Schema) bool { return hasID(s) && s.Subject == subject },
			func(s Schema) bool { return hasID(s) && strings.HasSuffix(s.Subject, ":"+subject) },
			func(s Schema) bool { return hasID(s) && !strings.HasPrefix(s.Subject, ":.") })
	})
	routes.HandleFunc("GET /subjects/{subject}/versions/1", func(w http.ResponseWriter, request *http.Request) {
		subject := request.PathValue("subject")
		r.answer(w, request,
			func(s Schema) bool { return s.Subject == subject },
			func(s Schema) bool { return strings.HasSuffix(s.Subject, ":"+subject) })
	})
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	r.URL = server.URL
	return r
}

// answer sends the schema that the earliest of the searches finds.
func (r *Registry) answer(w http.ResponseWriter, request *http.Request, searches ...func(Schema) bool) {
	r.mu.Lock()
	r.requests = append(r.requests, request.URL.RequestURI())
	r.mu.Unlock()
	for _, search := range searches {
		if i := slices.IndexFunc(r.schemas, search); i >= 0 {
			_ = json.NewEncoder(w).Encode(r.schemas[i])
			return
		}
	}
	w.WriteHeader(r.unknownStatus)
}

// Requests counts the requests so far whose path and query hold text.
func (r *Registry) Requests(text string) (count int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, request := range r.requests {
		if strings.Contains(request, text) {
			count++
		}
	}
	return count
}
