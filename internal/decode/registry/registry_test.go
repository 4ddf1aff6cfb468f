package registry

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"lagtop/internal/testkit/registrytest"
)

func fetch(t *testing.T, id uint32, subject string, urls ...string) (Schema, error) {
	client, err := New(Settings{URLs: urls})
	if err != nil {
		t.Fatal(err)
	}
	return client.Schema(t.Context(), ID{Number: id}, subject)
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestAReferenceIsInTheContextOfTheSchemaThatMakesIt(t *testing.T) {
	schema := func(subject string, id int, references ...string) registrytest.Schema {
		s := registrytest.Schema{Subject: subject, ID: id, Text: subject}
		for _, to := range references {
			s.References = append(s.References, registrytest.Reference{Name: to, Subject: to, Version: 1})
		}
		return s
	}
	server := registrytest.Start(t, http.StatusNotFound,
		schema("money", 1), schema("city", 2), schema("a&b-value", 3, "money"),
		schema(":.eu:money", 1), schema(":.eu:city", 2), schema(":.eu:address", 3, "city", "money"),
		schema(":.us:money", 1), schema(":.us:tax", 2, "money"),
		schema(":.eu:a&b-value", 4, "address", ":.us:tax", "money"))
	for id, want := range map[uint32][]string{
		3: {"money"},
		4: {":.eu:city", ":.eu:money", ":.eu:address", ":.us:money", ":.us:tax"},
	} {
		found, err := fetch(t, id, "a&b-value", server.URL)
		var got []string
		for _, reference := range found.References {
			got = append(got, reference.Text)
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("schema %d uses %q, want %q: %v", id, got, want, err)
		}
	}
}

func TestOnlyA404SaysThatThereIsNoSuchSchema(t *testing.T) {
	for status, want := range map[int]string{
		http.StatusNotFound:     "does not have it",
		http.StatusUnauthorized: "wants a user and password",
		http.StatusForbidden:    "does not let this user",
		http.StatusFound:        "answered 302",
		http.StatusOK:           "something that is not a schema",
	} {
		_, err := fetch(t, 1, "s", registrytest.Start(t, status).URL)
		if err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, ErrNotFound) != (status == http.StatusNotFound) {
			t.Errorf("%d: got %v", status, err)
		}
	}
}

func TestTheURLThatAnsweredIsAskedFirst(t *testing.T) {
	down, up := registrytest.Start(t, http.StatusServiceUnavailable), registrytest.Start(t, http.StatusNotFound, registrytest.Shop()...)
	client, _ := New(Settings{URLs: []string{down.URL, up.URL}})
	if _, err := client.Schema(t.Context(), ID{Number: 7}, "deliveries-value"); err != nil || down.Requests("") != 1 || up.Requests("") != 2 {
		t.Errorf("%d and %d requests: %v", down.Requests(""), up.Requests(""), err)
	}
}

func TestAPasswordInTheURLIsSentAndNeverQuoted(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user == "ops" && password == "4711/x" {
			w.WriteHeader(http.StatusForbidden)
		}
	})
	_, err := fetch(t, 1, "s", strings.Replace(address, "//", "//ops:4711%2Fx@", 1))
	if refusal, ok := errors.AsType[*UnavailableError](err); !ok || !refusal.Forbidden || strings.Contains(err.Error(), "ops:") {
		t.Errorf("got %v", err)
	}
	for _, text := range []string{"https://ops:4711/x@registry", "https://ops:4711?x@registry", "https://ops:4711#x@registry", "ops:4711@registry"} {
		if _, err := New(Settings{URLs: []string{text}}); err == nil || strings.Contains(err.Error(), "4711") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
