// Package filter chooses records with a jq expression. The expression sees the
// object that -o json prints, and neither files nor the environment.
package filter

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/itchyny/gojq"

	"lagtop/internal/decode"
	"lagtop/internal/decode/jsontext"
)

// Deadline is how long an expression may take over one record.
const Deadline = 5 * time.Second

// ErrDeadline is an expression that did not finish.
var ErrDeadline = fmt.Errorf("the filter took more than %s over one record", Deadline)

// prelude has what jq lacks for records. Of repeated headers, the last counts, as in Java.
const prelude = `def header($name): last(.headers[] | select(.key == $name) | .value) // null; .`

// Filter is safe for concurrent use.
type Filter struct {
	text   string
	code   *gojq.Code
	fields decode.Fields
}

// Parse compiles an expression.
func Parse(text string) (*Filter, error) {
	query, err := gojq.Parse(text)
	if syntax, ok := errors.AsType[*gojq.ParseError](err); ok {
		return nil, fmt.Errorf("the filter is not a jq expression: %w, at character %d", err, syntax.Offset)
	}
	definitions, preludeErr := gojq.Parse(prelude)
	if err = errors.Join(err, preludeErr); err != nil {
		return nil, err
	}
	fields := queryFields(query)
	query.FuncDefs = append(definitions.FuncDefs, query.FuncDefs...)
	code, err := gojq.Compile(query)
	if err != nil {
		return nil, fmt.Errorf(`the filter is not a jq expression: %w; write, for example, .value.status == "failed"`, err)
	}
	return &Filter{text, code, fields}, nil
}

func (f *Filter) String() string { return f.text }

// Fields are those that the expression may look at. [Filter.Match] needs only those decoded.
func (f *Filter) Fields() decode.Fields { return f.fields }

// Failure is jq's error on one record, as when it takes a field of a string.
type Failure struct{ error }

// Match reports whether the expression gives anything but false and null.
//
// With a [Failure] the result is valid: a record that did not decode matches,
// since it may be the one looked for, and any other does not. With any other
// error, [ErrDeadline] or that of ctx, the result means nothing.
func (f *Filter) Match(ctx context.Context, r *decode.Record) (bool, error) {
	input := jsontext.Value(r.AppendJSON(make([]byte, 0, 256+r.Size())))
	ctx, cancel := context.WithTimeoutCause(ctx, Deadline, ErrDeadline)
	defer cancel()
	for results := f.code.RunWithContext(ctx, input); ; {
		result, more := results.Next()
		switch err, failed := result.(error); {
		case !more:
			return false, nil
		case failed && ctx.Err() != nil:
			return false, context.Cause(ctx)
		case failed:
			return r.Undecoded() != nil, Failure{err}
		case result != nil && result != false:
			return true, nil
		}
	}
}
