// Package protobuf turns Protobuf messages into JSON for people and for jq.
//
// It follows Protobuf's JSON mapping except where that would mislead a filter
// or hide something: fields keep the names of the .proto file, 64-bit integers
// are numbers, zero values are written, and so are bytes that the schema does not know.
package protobuf

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"
)

// Schema is a compiled file and what it imports. It is safe for concurrent use.
type Schema struct {
	main  []protoreflect.FileDescriptor
	files *protoregistry.Files
	types *dynamicpb.Types
}

// Compile compiles the named file. read gives the text of that file and of its
// imports, or [fs.ErrNotExist]. Custom options have no bearing on the bytes, so
// an import that only declares some need not be there.
func Compile(name string, read func(name string) (string, error)) (*Schema, error) {
	return compile([]string{name}, func(name string) (*descriptorpb.FileDescriptorProto, error) {
		text, err := read(name)
		if err != nil {
			return nil, err
		}
		return parse(name, text)
	})
}

// FromDescriptors reads a FileDescriptorSet, as written by protoc --descriptor_set_out or buf build.
func FromDescriptors(encoded []byte) (*Schema, error) {
	var set descriptorpb.FileDescriptorSet
	if err := proto.Unmarshal(encoded, &set); err != nil || len(set.File) == 0 {
		return nil, errors.New("it is not a descriptor set; make one with protoc --include_imports --descriptor_set_out")
	}
	files, imported := map[string]*descriptorpb.FileDescriptorProto{}, map[string]bool{}
	for _, file := range set.File {
		files[file.GetName()] = file
		for _, name := range file.Dependency {
			imported[name] = true
		}
	}
	var roots []string
	for _, file := range set.File {
		if !imported[file.GetName()] {
			roots = append(roots, file.GetName())
		}
	}
	return compile(roots, func(name string) (*descriptorpb.FileDescriptorProto, error) {
		if files[name] == nil {
			return nil, fs.ErrNotExist
		}
		return files[name], nil
	})
}

func compile(roots []string, find func(string) (*descriptorpb.FileDescriptorProto, error)) (*Schema, error) {
	var mu sync.Mutex
	var missing []string
	compiler := protocompile.Compiler{Resolver: protocompile.ResolverFunc(func(name string) (protocompile.SearchResult, error) {
		mu.Lock()
		defer mu.Unlock()
		if standard, err := protocompile.WithStandardImports(protocompile.CompositeResolver{}).FindFileByPath(name); err == nil {
			return standard, nil
		}
		file, err := find(name)
		if errors.Is(err, fs.ErrNotExist) && !slices.Contains(roots, name) {
			text, known := builtInFile(name)
			if !known {
				missing = append(missing, name)
			}
			file, err = parse(name, text)
		}
		return protocompile.SearchResult{Proto: file}, err
	})}
	compiled, err := compiler.Compile(context.Background(), roots...)
	if err != nil {
		mu.Lock()
		defer mu.Unlock()
		slices.Sort(missing)
		if len(missing) > 0 {
			err = &MissingImportsError{Names: slices.Clone(missing), Err: err}
		}
		return nil, err
	}
	s := &Schema{files: new(protoregistry.Files)}
	for _, file := range compiled {
		s.main = append(s.main, declaringFile(file))
		if err := s.register(file); err != nil {
			return nil, err
		}
	}
	s.types = dynamicpb.NewTypes(s.files)
	return s, nil
}

// declaringFile is the file whose messages a file stands for: itself, unless it only passes another on with "import public".
func declaringFile(file protoreflect.FileDescriptor) protoreflect.FileDescriptor {
	imports := file.Imports()
	if file.Messages().Len() == 0 && imports.Len() == 1 && imports.Get(0).IsPublic {
		return declaringFile(imports.Get(0).FileDescriptor)
	}
	return file
}

// MissingImportsError is a failure to compile that those files might fix.
type MissingImportsError struct {
	Names []string
	Err   error
}

func (m *MissingImportsError) Error() string {
	return fmt.Sprintf("%v; it imports %s, which cannot be found", m.Err, strings.Join(m.Names, ", "))
}

func (s *Schema) register(file protoreflect.FileDescriptor) error {
	if _, err := s.files.FindFileByPath(file.Path()); err == nil {
		return nil
	}
	for i := range file.Imports().Len() {
		if err := s.register(file.Imports().Get(i).FileDescriptor); err != nil {
			return err
		}
	}
	// The compiler's descriptors work out their answers anew for every record.
	built, err := protodesc.NewFile(protodesc.ToFileDescriptorProto(file), s.files)
	if err != nil {
		return err
	}
	return s.files.RegisterFile(built)
}
