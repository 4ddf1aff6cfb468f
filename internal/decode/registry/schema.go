package registry

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
)

// ID names a schema as a record does: by its number, or else by its GUID.
type ID struct {
	Number uint32
	GUID   string
}

func (id ID) String() string { return cmp.Or(id.GUID, strconv.FormatUint(uint64(id.Number), 10)) }

// Type is a schema's language.
type Type string

// The types, as the registry spells them.
const (
	Avro     Type = "AVRO"
	Protobuf Type = "PROTOBUF"
	JSON     Type = "JSON"
)

// Schema is a schema with all that is needed to compile it.
type Schema struct {
	Type Type
	Text string
	// References are all the schemas that it uses, directly or not. Each comes after those that it uses itself.
	References []Reference
}

// Reference is a schema under the name by which others use it: a type's in Avro, a file's in Protobuf.
type Reference struct {
	Name, Text string
}

// response is the registry's answer for an id, a GUID or a subject's version.
type response struct {
	// Subject includes its context, as in ":.eu:orders-value". Not every registry sends it.
	Subject    string           `json:"subject"`
	Type       Type             `json:"schemaType"`
	Text       string           `json:"schema"`
	References []subjectVersion `json:"references"`
}

// subjectVersion is a reference as the registry lists it.
type subjectVersion struct {
	Name    string `json:"name"`
	Subject string `json:"subject"`
	Version int    `json:"version"`
}

const maxReferences = 1000

// Schema fetches a schema and its references. Its error is [ErrNotFound] or an [*UnavailableError], perhaps wrapped.
//
// Each of a registry's contexts numbers its own schemas. The registry takes the first context
// in which subject has the id, and the default context if there is none.
func (c *Client) Schema(ctx context.Context, id ID, subject string) (Schema, error) {
	path := "/schemas/ids/" + id.String() + "?subject=" + url.QueryEscape(subject)
	if id.GUID != "" {
		path = "/schemas/guids/" + id.GUID
	}
	root, err := c.get(ctx, path)
	if err != nil {
		return Schema{}, err
	}
	schema := Schema{Type: cmp.Or(root.Type, Avro), Text: root.Text}
	if schema.Type == JSON {
		return schema, nil // its records describe themselves
	}
	schema.References, err = c.appendReferences(ctx, nil, root, map[subjectVersion]bool{})
	return schema, err
}

func (c *Client) appendReferences(ctx context.Context, found []Reference, parent response, seen map[subjectVersion]bool) ([]Reference, error) {
	for _, to := range parent.References {
		if contextOf(to.Subject) == "" {
			to.Subject = contextOf(parent.Subject) + to.Subject
		}
		if seen[to] {
			continue
		}
		seen[to] = true
		if len(seen) > maxReferences {
			return nil, fmt.Errorf("it has more than %d references", maxReferences)
		}
		// Old records still need a version that has since been soft-deleted.
		used, err := c.get(ctx, fmt.Sprintf("/subjects/%s/versions/%d?deleted=true", url.PathEscape(to.Subject), to.Version))
		if err != nil {
			return nil, fmt.Errorf("its reference to %s, version %d: %w", to.Subject, to.Version, err)
		}
		used.Subject = cmp.Or(used.Subject, to.Subject)
		if found, err = c.appendReferences(ctx, found, used, seen); err != nil {
			return nil, err
		}
		found = append(found, Reference{to.Name, used.Text})
	}
	return found, nil
}

var contextPrefix = regexp.MustCompile(`^:\.[^:]*:`)

// contextOf is the ":.eu:" of ":.eu:orders-value", and empty for a subject that names no context.
func contextOf(subject string) string { return contextPrefix.FindString(subject) }
