package filter

import (
	"strings"

	"github.com/itchyny/gojq"

	"lagtop/internal/decode"
)

// queryFields is the fields that a query can see when its input is the record.
// A construct that is not listed here counts as seeing both.
func queryFields(q *gojq.Query) decode.Fields {
	switch {
	case q == nil:
		return 0
	case len(q.FuncDefs) > 0, len(q.Patterns) > 0:
		return decode.KeyAndValue
	case q.Term != nil:
		return termFields(q.Term)
	}
	switch q.Op {
	case gojq.OpPipe: // the right side sees only what the left gives it
		return queryFields(q.Left)
	case gojq.OpAnd, gojq.OpOr, gojq.OpAlt, gojq.OpComma,
		gojq.OpEq, gojq.OpNe, gojq.OpGt, gojq.OpLt, gojq.OpGe, gojq.OpLe,
		gojq.OpAdd, gojq.OpSub, gojq.OpMul, gojq.OpDiv, gojq.OpMod:
		return queryFields(q.Left) | queryFields(q.Right)
	}
	return decode.KeyAndValue
}

func termFields(t *gojq.Term) (fields decode.Fields) {
	for _, suffix := range t.SuffixList {
		if index := suffix.Index; index != nil { // an expression in brackets has the record as its input
			fields |= stringFields(index.Str) | queryFields(index.Start) | queryFields(index.End)
		}
	}
	switch t.Type {
	case gojq.TermTypeNull, gojq.TermTypeTrue, gojq.TermTypeFalse, gojq.TermTypeNumber:
		return fields
	case gojq.TermTypeString:
		return fields | stringFields(t.Str)
	case gojq.TermTypeIndex:
		return fields | memberFields(t.Index.Name)
	case gojq.TermTypeQuery:
		return fields | queryFields(t.Query)
	case gojq.TermTypeArray:
		return fields | queryFields(t.Array.Query)
	case gojq.TermTypeUnary:
		return fields | termFields(t.Unary.Term)
	case gojq.TermTypeFunc:
		if t.Func.Name == "header" && len(t.Func.Args) == 1 {
			return fields | queryFields(t.Func.Args[0])
		}
	}
	return decode.KeyAndValue
}

func stringFields(s *gojq.String) decode.Fields {
	if s != nil && len(s.Queries) > 0 { // interpolated
		return decode.KeyAndValue
	}
	return 0
}

// memberFields is the field that a member of the record's object, such as value_format, describes. A computed name is empty.
func memberFields(name string) decode.Fields {
	switch {
	case name == "":
		return decode.KeyAndValue
	case strings.HasPrefix(name, "key"):
		return decode.Key
	case strings.HasPrefix(name, "value"):
		return decode.Value
	}
	return 0
}
