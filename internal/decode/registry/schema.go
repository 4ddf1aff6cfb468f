package registry

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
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

// document is the registry's answer.
type document struct {
	Type       Type   `json:"schemaType"`
	Text       string `json:"schema"`
	References []link `json:"references"`
}

type link struct {
	Name    string `json:"name"`
	Subject string `json:"subject"`
	Version int    `json:"version"`
}

const maxReferences = 1000

// Schema fetches a schema and its references. Its error is [ErrNotFound] or an [*Unavailable], perhaps wrapped.
func (c *Client) Schema(ctx context.Context, id ID) (Schema, error) {
	path := "/schemas/ids/" + id.String()
	if id.GUID != "" {
		path = "/schemas/guids/" + id.GUID
	}
	var root document
	if err := c.get(ctx, path, &root); err != nil {
		return Schema{}, err
	}
	schema := Schema{Type: cmp.Or(root.Type, Avro), Text: root.Text}
	if schema.Type == JSON {
		return schema, nil // its records describe themselves
	}
	return schema, c.follow(ctx, root.References, map[link]bool{}, &schema.References)
}

func (c *Client) follow(ctx context.Context, links []link, seen map[link]bool, found *[]Reference) error {
	for _, to := range links {
		if seen[to] {
			continue
		}
		if seen[to] = true; len(seen) > maxReferences {
			return fmt.Errorf("it has more than %d references", maxReferences)
		}
		// Old records still need a version that has since been soft-deleted.
		path := fmt.Sprintf("/subjects/%s/versions/%d?deleted=true", url.PathEscape(to.Subject), to.Version)
		var used document
		if err := c.get(ctx, path, &used); err != nil {
			return fmt.Errorf("its reference to %s, version %d: %w", to.Subject, to.Version, err)
		}
		if err := c.follow(ctx, used.References, seen, found); err != nil {
			return err
		}
		*found = append(*found, Reference{to.Name, used.Text})
	}
	return nil
}
