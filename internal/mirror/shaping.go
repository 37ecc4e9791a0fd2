package mirror

import (
	"context"
	"maps"
	"slices"
	"strings"

	"freshet/internal/connect"
	"freshet/internal/fault"
	"freshet/internal/row"
	"freshet/internal/shape"
	"freshet/internal/shard"
	"freshet/internal/source"
	"freshet/internal/table"
	"freshet/internal/target"
)

// ShapeSettings say which columns and rows are mirrored, and which values are
// masked. But for Columns, all the patterns that match a table count, so that
// naming a table never lays bare what a wider pattern hides.
type ShapeSettings struct {
	Columns Choice `json:"columns,omitempty"`
	Exclude Choice `json:"exclude,omitempty"`
	Nulled  Choice `json:"nulled,omitempty"`
	Hashed  Choice `json:"hashed,omitempty"`
	Where   Choice `json:"where,omitempty"`

	Key shape.Key `json:"-"`
	// KeyPrint is the fingerprint of Key.
	KeyPrint string `json:"key_print,omitempty"`
}

// RestoreKey gives stored settings their key again.
func (s *ShapeSettings) RestoreKey(key shape.Key) error {
	const cure = "give --mask-key-file the file that `freshet run` was given"
	switch {
	case s.KeyPrint == key.Fingerprint():
		s.Key = key
	case s.KeyPrint == "":
	case key == nil:
		return fault.New("the target has hashed columns, which cannot be compared without their key", cure)
	default:
		return fault.New("the target's columns were hashed with another key", cure)
	}
	return nil
}

// covers reports whether a Choice's pattern is for a table that goes by any of the names.
func covers(pattern string, names ...row.Name) bool {
	return pattern == "" || slices.ContainsFunc(names, func(name row.Name) bool { return source.Matches(pattern, name) })
}

// wide reports a pattern that may be meant for many tables, and for those to come.
func wide(pattern string) bool { return pattern == "" || strings.ContainsAny(pattern, "*?") }

func (s ShapeSettings) spec(names ...row.Name) (spec shape.Spec) {
	all := func(c Choice) (values []string) {
		for pattern, chosen := range c {
			if covers(pattern, names...) {
				values = append(values, chosen...)
			}
		}
		return values
	}
	for _, name := range names {
		if columns, named := s.Columns.lookUp(name); named || spec.Columns == nil {
			spec.Columns = columns
		}
	}
	spec.Exclude, spec.Nulled, spec.Hashed = all(s.Exclude), all(s.Nulled), all(s.Hashed)
	for _, pattern := range slices.Sorted(maps.Keys(s.Where)) {
		for _, text := range s.Where[pattern] {
			if covers(pattern, names...) {
				spec.Where = append(spec.Where, shape.Condition{Text: text, Required: !wide(pattern)})
			}
		}
	}
	return spec
}

// Dialer returns Dial for the source as the settings have it seen: polled if they say so, and shaped.
func (c Config) Dialer() connect.Dialer {
	return func(ctx context.Context) (*connect.Source, error) {
		s, err := c.dialShaper(ctx)
		if err != nil {
			return nil, err
		}
		return c.shardRules().Source(s.Source()), nil
	}
}

func (c Config) dialShaper(ctx context.Context) (*shape.Shaper, error) {
	src, err := c.Dial(ctx)
	if err != nil {
		return nil, err
	}
	if len(c.Poll.Column) > 0 {
		src = src.Polled(c.pollConfig())
	}
	spec := func(name row.Name) shape.Spec { return c.Shape.spec(c.namesOf(name)...) }
	return shape.New(src, shape.Config{Spec: spec, Key: c.Shape.Key, Stored: c.storedTable}), nil
}

// askToReshape asks for a new copy, which no --recopy holds back, of a table that
// today's settings shape otherwise. Its stream breaks by itself, but only when
// the log moves on, and a run with Once may be over by then.
func (s *session) askToReshape(ctx context.Context, m *table.Manifest) error {
	if m.Stream == nil || !s.Has(m.Name) {
		return nil
	}
	members, err := shard.Members(m.Head().Table)
	outdated := false
	for i := 0; i < len(members) && !outdated && err == nil; i++ {
		outdated, err = s.shaper.Outdated(ctx, members[i])
	}
	if !outdated {
		return err
	}
	return target.Ask(ctx, s.Target, target.Request{Table: m.Name}, nil)
}
