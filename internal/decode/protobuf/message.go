package protobuf

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"lagtop/model/format"
)

// Message is one of a schema's message types.
type Message struct {
	schema     *Schema
	descriptor protoreflect.MessageDescriptor
}

// Name is the type's name, with its package.
func (m Message) Name() string { return string(m.descriptor.FullName()) }

// Message finds a type by its name, with or without the package. The name may
// be empty if the file has only one type that no other type holds.
func (s *Schema) Message(name string) (Message, error) {
	var all, found []protoreflect.MessageDescriptor
	s.files.RangeFiles(func(file protoreflect.FileDescriptor) bool {
		all = appendMessages(all, file.Messages())
		return true
	})
	usedAsField := map[protoreflect.FullName]bool{}
	for _, message := range all {
		if string(message.FullName()) == name {
			return Message{s, message}, nil
		}
		for i := range message.Fields().Len() {
			if inner := message.Fields().Get(i).Message(); inner != nil && inner != message {
				usedAsField[inner.FullName()] = true
			}
		}
	}
	var own []protoreflect.MessageDescriptor
	for _, message := range all {
		file, top := message.Parent().(protoreflect.FileDescriptor)
		inMainFile := top && slices.ContainsFunc(s.main, func(main protoreflect.FileDescriptor) bool { return main.Path() == file.Path() })
		if inMainFile {
			own = append(own, message)
		}
		isOutermost := inMainFile && !usedAsField[message.FullName()]
		if name == "" && isOutermost || strings.HasSuffix(string(message.FullName()), "."+name) {
			found = append(found, message)
		}
	}
	switch {
	case len(found) == 1:
		return Message{s, found[0]}, nil
	case len(found) == 0 && len(own) == 0:
		return Message{}, errors.New("it declares no message")
	case len(found) == 0 && name != "":
		return Message{}, fmt.Errorf("it has no message %s, only %s", name, names(own))
	case len(found) == 0:
		found = own
	}
	return Message{}, fmt.Errorf("say which message the records are, as FILE#MESSAGE; it has %s", names(found))
}

func appendMessages(all []protoreflect.MessageDescriptor, messages protoreflect.MessageDescriptors) []protoreflect.MessageDescriptor {
	for i := range messages.Len() {
		all = appendMessages(append(all, messages.Get(i)), messages.Get(i).Messages())
	}
	return all
}

func names(messages []protoreflect.MessageDescriptor) string {
	var list []string
	for _, message := range messages {
		list = append(list, string(message.FullName()))
	}
	slices.Sort(list)
	return format.List(list, 8)
}

// Indexes reads the path with which the registry's framing picks a message of a file, and returns what follows it.
func Indexes(framed []byte) (path []int64, rest []byte, err error) {
	count, size := binary.Varint(framed)
	for ; size > 0 && count > 0 && len(path) < 100; count-- {
		framed = framed[size:]
		var index int64
		index, size = binary.Varint(framed)
		path = append(path, index)
	}
	if size <= 0 || count != 0 {
		return nil, nil, errors.New("no message index follows the schema id")
	}
	if len(path) == 0 {
		path = []int64{0}
	}
	return path, framed[size:], nil
}

// At finds the type at a path from [Indexes].
func (s *Schema) At(path []int64) (Message, error) {
	file, err := s.files.FindFileByPath(s.main[0].Path())
	if err != nil {
		return Message{}, err
	}
	var found protoreflect.MessageDescriptor
	messages := file.Messages()
	for _, index := range path {
		found = nil
		// Serializers count the messages that the text declares, which a map's entry is not.
		for i := 0; i < messages.Len() && found == nil; i++ {
			if message := messages.Get(i); !message.IsMapEntry() {
				if index == 0 {
					found = message
				}
				index--
			}
		}
		if found == nil {
			return Message{}, fmt.Errorf("the schema has no message at index %v", path)
		}
		messages = found.Messages()
	}
	return Message{s, found}, nil
}
