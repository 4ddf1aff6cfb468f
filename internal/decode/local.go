package decode

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"lagtop/internal/config/home"
	"lagtop/internal/decode/avro"
	"lagtop/internal/decode/protobuf"
)

// localSchema is one type from a schema file.
type localSchema interface {
	Name() string
	Append(dst, data []byte) ([]byte, error)
}

// readLocal decodes with a schema file, whether or not the bytes have the registry's frame.
func (d *fieldDecoder) readLocal(schema localSchema) error {
	d.Schema = schema.Name()
	err := d.setDocument(schema.Append(d.buffer, d.Raw))
	if err == nil {
		return nil
	}
	if plain, isAvro := schema.(*avro.Schema); isAvro {
		schema = plain.Framed()
	}
	if payload, framed := withoutFrame(d.Raw, d.Format); framed && d.setDocument(schema.Append(d.buffer, payload)) == nil {
		return nil
	}
	return fmt.Errorf("it does not fit %s: %w", d.Schema, err)
}

func withoutFrame(raw []byte, format Format) (payload []byte, framed bool) {
	f, framed := prefixFrame(raw)
	if !framed || format != Protobuf {
		return f.rest, framed
	}
	_, payload, err := protobuf.Indexes(f.rest)
	return payload, err == nil
}

// loadSchema reads "FILE[#TYPE]". With [Auto], the file's extension gives the format.
func loadSchema(format Format, text string, choice Choice) (fieldFormat, error) {
	file, name := text, ""
	if at := strings.LastIndexByte(text, '#'); at >= 0 && !strings.Contains(text[at:], "/") {
		file, name = text[:at], text[at+1:]
	}
	var schema localSchema
	var err error
	switch extension := strings.ToLower(filepath.Ext(file)); {
	case format == Avro || format == Auto && extension == ".avsc":
		format = Avro
		schema, err = loadAvro(strings.Split(file, ","), name, choice)
	case format == Auto && extension == ".json":
		err = errors.New("write avro:FILE for an Avro schema; records of a JSON Schema need only the format json-schema")
	default:
		format = Protobuf
		schema, err = loadProtobuf(choice.path(file), extension == ".proto", name, choice)
	}
	if _, named := errors.AsType[*fs.PathError](err); err != nil && !named {
		err = fmt.Errorf("%s: %w", file, err)
	}
	return fieldFormat{format: format, local: schema}, err
}

// loadAvro takes the records' schema from the first file, and the types that it uses from the others.
func loadAvro(files []string, name string, choice Choice) (localSchema, error) {
	texts := make([]string, len(files))
	for i, file := range files {
		var err error
		texts[i], err = readText(choice.path(file))
		if err != nil {
			return nil, err
		}
	}
	if strings.TrimSpace(texts[0]) == "" {
		return nil, errors.New("it is empty")
	}
	schema, err := avro.Parse(texts[0], texts[1:]...)
	if err != nil && strings.Contains(err.Error(), "unknown type") {
		err = fmt.Errorf("%w; name the files that define its types after it, with commas", err)
	}
	if err != nil || name == "" {
		return schema, err
	}
	return schema.Select(name)
}

func loadProtobuf(file string, source bool, name string, choice Choice) (localSchema, error) {
	var schema *protobuf.Schema
	var err error
	if source {
		schema, err = compileProto(file, choice)
	} else {
		var encoded []byte
		if encoded, err = readFile(file); err == nil {
			schema, err = protobuf.FromDescriptors(encoded)
		}
	}
	if err != nil {
		return nil, err
	}
	return schema.Message(name)
}

// compileProto looks for imports in the proto path, then beside the file and in the directories above it.
func compileProto(file string, choice Choice) (*protobuf.Schema, error) {
	var roots []string
	for _, dir := range choice.ProtoPath {
		roots = append(roots, choice.path(dir))
	}
	dir, err := filepath.Abs(file)
	for err == nil && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		roots = append(roots, dir)
	}
	schema, err := protobuf.Compile(filepath.Base(file), func(name string) (string, error) {
		if name == filepath.Base(file) {
			return readText(file)
		}
		for _, root := range roots {
			if text, err := readText(filepath.Join(root, name)); !errors.Is(err, fs.ErrNotExist) {
				return text, err
			}
		}
		return "", fs.ErrNotExist
	})
	if _, missing := errors.AsType[*protobuf.MissingImportsError](err); missing {
		err = fmt.Errorf("%w; name the directory with --proto-path", err)
	}
	return schema, err
}

func (c Choice) path(file string) string {
	if file = home.Expand(file); filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(c.Dir, file)
}

const maxSchemaBytes = 32 << 20

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxSchemaBytes+1))
	if len(content) > maxSchemaBytes {
		return nil, fmt.Errorf("it is larger than the limit of %d MB", maxSchemaBytes>>20)
	}
	return content, err
}

func readText(path string) (string, error) {
	content, err := readFile(path)
	if err == nil {
		content, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), content)
	}
	return string(content), err
}
