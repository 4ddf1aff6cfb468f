package protobuf

import (
	"errors"
	"slices"
	"strings"

	"github.com/bufbuild/protocompile/parser"
	"github.com/bufbuild/protocompile/reporter"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
)

// parse reads a .proto file as protoc does, and also as a Schema Registry prints one.
func parse(name, text string) (*descriptorpb.FileDescriptorProto, error) {
	tree, err := parser.Parse(name, strings.NewReader(text), reporter.NewHandler(nil))
	if err != nil {
		return nil, err
	}
	allowMapEntries := reporter.NewReporter(func(err reporter.ErrorWithPos) error {
		if strings.Contains(err.Error(), "map_entry option should not be set explicitly") {
			return nil
		}
		return err
	}, nil)
	parsed, err := parser.ResultFromAST(tree, true, reporter.NewHandler(allowMapEntries))
	if err != nil && !errors.Is(err, reporter.ErrInvalidSource) { // which stands for errors that were all allowed
		return nil, err
	}
	file := parsed.FileDescriptorProto()
	for _, message := range file.MessageType {
		restoreMaps(message)
	}
	dropUnusedOptions(file.ProtoReflect())
	return file, nil
}

// restoreMaps makes a map of each field whose entry is written out, with "option map_entry = true".
// The written entry stays as a plain message, because it counts in a frame's message index.
func restoreMaps(message *descriptorpb.DescriptorProto) {
	for _, nested := range message.NestedType {
		restoreMaps(nested)
		if !slices.ContainsFunc(nested.GetOptions().GetUninterpretedOption(), marksMapEntry) {
			continue
		}
		name := nested.GetName()
		for _, field := range message.Field {
			isOfEntries := field.GetTypeName() == name || strings.HasSuffix("."+field.GetTypeName(), "."+message.GetName()+"."+name)
			if isOfEntries && field.GetLabel() == descriptorpb.FieldDescriptorProto_LABEL_REPEATED {
				entry := mapEntry(field, nested)
				message.NestedType = append(message.NestedType, entry)
				field.TypeName, nested.Name = entry.Name, new(name+"AsWritten")
			}
		}
	}
}

func marksMapEntry(option *descriptorpb.UninterpretedOption) bool {
	return optionName(option) == "map_entry" && option.GetIdentifierValue() == "true"
}

// mapEntry is the message that protoc makes for a map field, under the name that it must have.
func mapEntry(field *descriptorpb.FieldDescriptorProto, written *descriptorpb.DescriptorProto) *descriptorpb.DescriptorProto {
	var name strings.Builder
	for word := range strings.FieldsFuncSeq(field.GetName(), func(r rune) bool { return r == '_' }) {
		name.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	entry := &descriptorpb.DescriptorProto{Name: new(name.String() + "Entry"), Options: &descriptorpb.MessageOptions{MapEntry: new(true)}}
	for _, part := range written.Field {
		part = proto.CloneOf(part)
		part.Proto3Optional, part.OneofIndex = nil, nil
		entry.Field = append(entry.Field, part)
	}
	return entry
}

// optionName is the first part of an option's name, or empty for a custom option.
func optionName(option *descriptorpb.UninterpretedOption) string {
	if slices.ContainsFunc(option.Name, (*descriptorpb.UninterpretedOption_NamePart).GetIsExtension) {
		return ""
	}
	return option.Name[0].GetNamePart()
}

// dropUnusedOptions keeps the options that bear on the bytes or on whether a file is valid.
// The others may be declared in a file that is not at hand, or only by another release of Protobuf.
func dropUnusedOptions(m protoreflect.Message) {
	used := []string{"allow_alias", "default", "deprecated_legacy_json_field_conflicts", "features", "json_name", "message_set_wire_format", "packed"}
	m.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch {
		case field.Message() == nil:
		case !field.IsList():
			dropUnusedOptions(value.Message())
		default:
			list, kept := value.List(), 0
			for i := range list.Len() {
				item := list.Get(i)
				option, isOption := item.Message().Interface().(*descriptorpb.UninterpretedOption)
				if !isOption || slices.Contains(used, optionName(option)) {
					dropUnusedOptions(item.Message())
					list.Set(kept, item)
					kept++
				}
			}
			list.Truncate(kept)
		}
		return true
	})
}
