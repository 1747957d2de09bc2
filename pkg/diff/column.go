package diff

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// family is a set of types whose values are alike.
type family int

const (
	textual family = iota // and whatever has no other family
	whole
	fractional
	boolean
	temporal
)

var families = map[family]*regexp.Regexp{
	whole:      regexp.MustCompile(`^(U?(TINYINT|SMALLINT|INTEGER|BIGINT)|HUGEINT|DECIMAL\(\d+, ?0\))$`),
	fractional: regexp.MustCompile(`^(FLOAT|DOUBLE|DECIMAL\(\d+, ?[1-9]\d*\))$`),
	boolean:    regexp.MustCompile(`^BOOLEAN$`),
	temporal:   regexp.MustCompile(`^(DATE|TIMESTAMP[A-Z_ ]*)$`),
}

var nested = regexp.MustCompile(`^(STRUCT|MAP)\(|\]$`)

// column is one side's column. Its methods return SQL.
type column struct {
	name, sqlType string
	family        family
	// sql names the column by its position, so that no user's name meets one of ours.
	sql string
}

func describe(ctx context.Context, w *workspace, relation string) (columns []*column, err error) {
	var name, sqlType string
	err = w.scan(ctx, "SELECT column_name, column_type FROM (DESCRIBE SELECT * FROM "+relation+")", []any{&name, &sqlType}, func() {
		c := &column{name: name, sqlType: sqlType, sql: fmt.Sprintf("c%d", len(columns))}
		for f, types := range families {
			if types.MatchString(sqlType) {
				c.family = f
			}
		}
		columns = append(columns, c)
	})
	return columns, err
}

func find(columns []*column, name string) *column {
	if i := slices.IndexFunc(columns, func(c *column) bool { return fold(c.name) == fold(name) }); i >= 0 {
		return columns[i]
	}
	return nil
}

func (c *column) text() string {
	if nested.MatchString(c.sqlType) {
		return "to_json(" + c.sql + ")::VARCHAR"
	}
	return c.sql + "::VARCHAR"
}

// tidy is the text, with one order of keys and one spacing if it is JSON.
func (c *column) tidy() string {
	if c.family != textual {
		return c.text()
	}
	return fmt.Sprintf("CASE WHEN prefix(%[1]s, '{') OR prefix(%[1]s, '[') THEN CASE WHEN json_valid(%[1]s) THEN json_normalize(%[1]s)::VARCHAR ELSE %[1]s END ELSE %[1]s END", c.text())
}

// instant is the value as a time in UTC, or NULL. HubSpot also writes times as epoch milliseconds.
func (c *column) instant() string {
	if c.family == temporal {
		return "TRY_CAST(" + c.sql + " AS TIMESTAMP)"
	}
	return fmt.Sprintf("coalesce(TRY_CAST(%[1]s AS TIMESTAMPTZ)::TIMESTAMP, TRY(epoch_ms(%[1]s::BIGINT)))", c.text())
}

// number is the value to ten places, as many as hubweave stores, or NULL.
func (c *column) number() string {
	if c.family == boolean {
		return c.sql + "::DECIMAL(38, 10)"
	}
	return "TRY_CAST(" + c.text() + " AS DECIMAL(38, 10))"
}

func (c *column) flag() string { return "TRY_CAST(" + c.text() + " AS BOOLEAN)" }

// orText is the first of the conversions that succeeds, as text, or else the value's own text.
func (c *column) orText(conversions ...string) string {
	return "coalesce(" + strings.Join(conversions, "::VARCHAR, ") + "::VARCHAR, " + c.text() + ")"
}

// pair is a column that both sides have.
type pair struct {
	left, right *column
	// zone is set where the sides keep their times on different clocks.
	zone *zone
}

func (p *pair) on(side Side) *column {
	if side == Left {
		return p.left
	}
	return p.right
}

func (p *pair) named(name string) bool {
	return fold(p.left.name) == fold(name) || fold(p.right.name) == fold(name)
}

func (p *pair) both(f family) bool { return p.left.family == f && p.right.family == f }

func (p *pair) either(f family) bool { return p.left.family == f || p.right.family == f }

// value is a side's value in a type that both sides share, and on the same clock.
func (p *pair) value(side Side) string {
	c := p.on(side)
	switch {
	case p.both(temporal):
		return p.zone.align(side, c.instant())
	case p.either(temporal):
		return c.orText(p.zone.align(side, c.instant()))
	case p.both(textual):
		return c.tidy()
	case p.left.sqlType == p.right.sqlType:
		return c.sql
	case p.both(whole):
		return c.sql + "::HUGEINT"
	case p.either(boolean) && p.either(textual):
		return c.orText(c.flag())
	}
	return c.orText(c.number())
}

// hash stands for the values of some columns in one row.
func hash(side Side, pairs ...*pair) string {
	if len(pairs) == 0 {
		return "hash(0)"
	}
	return "hash(" + commas(each(pairs, func(p *pair) string { return p.value(side) })) + ")"
}
