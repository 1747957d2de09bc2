package diff

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"
)

// columnsPerPass bounds the memory that a pass over a wide table needs.
const columnsPerPass = 32

// operand is one side's table.
type operand struct {
	side Side
	// from is for a FROM clause.
	from    string
	columns []*column
	rows    int64
	// synced is the table's last sync, or zero if that is not known.
	synced time.Time
}

// comparison is the work on one table.
type comparison struct {
	*workspace
	examples    int
	left, right *operand
	// shared holds the columns whose values are compared, and key those of them that identify a row.
	shared, key []*pair
	result      Table
}

func (c *comparison) add(d Difference) {
	d.Expected = d.Kind.expected()
	c.result.Differences = append(c.result.Differences, d)
}

func (c *comparison) run(ctx context.Context, left, right *schema, key []string) (err error) {
	for side, other := range map[Side]*schema{Left: right, Right: left} {
		if other.tables[fold(c.result.Name)] == "" {
			c.add(Difference{Kind: MissingTable, Side: side, Detail: onlyOn(side)})
			return nil
		}
	}
	if c.left, err = c.open(ctx, Left, left); err != nil {
		return err
	}
	if c.right, err = c.open(ctx, Right, right); err != nil {
		return err
	}
	c.result.LeftRows, c.result.RightRows = &c.left.rows, &c.right.rows
	if err := c.matchColumns(ctx, key); err != nil {
		return err
	}
	if err := c.findZones(ctx); err != nil {
		return err
	}
	return c.compareRows(ctx)
}

func (c *comparison) open(ctx context.Context, side Side, s *schema) (*operand, error) {
	name := fold(c.result.Name)
	relation, err := s.relation(ctx, c.workspace, s.tables[name])
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", s, err)
	}
	o := &operand{side: side, synced: s.synced[name]}
	if o.columns, err = describe(ctx, c.workspace, relation); err != nil {
		return nil, fmt.Errorf("read %s: %w", s, err)
	}
	o.from = fmt.Sprintf("(SELECT * FROM %s) AS t(%s)", relation, commas(each(o.columns, func(c *column) string { return c.sql })))
	var loaded sql.NullTime
	query := fmt.Sprintf("SELECT count(*), max(%s) FROM %s", latest(each(o.named(loadTimes), (*column).instant)), o.from)
	if err := c.Conn.QueryRowContext(ctx, query).Scan(&o.rows, &loaded); err != nil {
		return nil, fmt.Errorf("read %s: %w", s, err)
	}
	if o.synced.IsZero() {
		o.synced = loaded.Time
	}
	return o, nil
}

// named returns the columns that the table has among the names, in their order.
func (o *operand) named(names []string) []*column {
	return where(each(names, func(name string) *column { return find(o.columns, name) }), func(c *column) bool { return c != nil })
}

func latest(times []string) string {
	return "greatest(" + commas(append(times, "NULL::TIMESTAMP")) + ")"
}

// matchColumns pairs the columns, by name and then by content, and chooses the key.
func (c *comparison) matchColumns(ctx context.Context, key []string) error {
	for _, left := range c.left.columns {
		right := find(c.right.columns, left.name)
		if right == nil {
			continue
		}
		if p := (&pair{left: left, right: right}); !metadata.MatchString(fold(left.name)) || slices.ContainsFunc(key, p.named) {
			c.shared = append(c.shared, p)
		} else if err := c.compareMetadata(ctx, p); err != nil {
			return err
		}
	}
	c.chooseKey(key)
	if err := c.findRenames(ctx); err != nil {
		return err
	}
	if lacking := c.chooseKey(key); lacking != "" { // again, as a key's column may be among the renamed
		return refuse("--key names the column %s, which %s does not have on both sides%s", lacking, c.result.Name,
			suggest(lacking, each(c.shared, func(p *pair) string { return p.left.name })))
	}
	c.result.Key = each(c.key, func(p *pair) string { return p.left.name })

	for _, o := range []*operand{c.left, c.right} {
		for _, alone := range c.unmatched(o) {
			kind := MissingColumn
			if ofLoad(alone) {
				kind = LoadMetadata
			}
			c.add(Difference{Kind: kind, Side: o.side, Column: alone.name, Detail: onlyOn(o.side)})
		}
	}
	return nil
}

// ofLoad reports that a column which one side lacks is the loading tool's own.
func ofLoad(c *column) bool {
	return metadata.MatchString(fold(c.name)) || strings.HasPrefix(fold(c.name), ownPrefix)
}

// unmatched returns a side's columns that have no counterpart.
func (c *comparison) unmatched(o *operand) []*column {
	return where(o.columns, func(own *column) bool {
		return find(c.other(o).columns, own.name) == nil && !slices.ContainsFunc(c.shared, func(p *pair) bool { return p.on(o.side) == own })
	})
}

func (c *comparison) other(o *operand) *operand {
	if o == c.left {
		return c.right
	}
	return c.left
}

// chooseKey takes the given key, or without one the known one. It returns a given column that a side lacks.
func (c *comparison) chooseKey(given []string) (lacking string) {
	if c.key = nil; len(given) == 0 {
		c.key = knownKey(c.result.Name, c.shared)
	}
	for _, name := range given {
		i := slices.IndexFunc(c.shared, func(p *pair) bool { return p.named(name) })
		if i < 0 {
			c.key = nil
			return name
		}
		c.key = append(c.key, c.shared[i])
	}
	return ""
}

// identity returns the columns that tell one row from another.
func (c *comparison) identity() []*pair {
	if len(c.key) > 0 {
		return c.key
	}
	return c.shared
}

// anchor hashes what identifies a row whichever clock its side keeps.
func (c *comparison) anchor(side Side) string {
	return hash(side, where(c.identity(), func(p *pair) bool { return !p.either(temporal) })...)
}

// sample is a FROM clause for about that many rows, the same ones on each side.
func (c *comparison) sample(o *operand, rows int64) string {
	return fmt.Sprintf("%s WHERE %s %% %d = 0", o.from, c.anchor(o.side), 1+min(c.left.rows, c.right.rows)/rows)
}

// compareMetadata looks only at the range of a column, since no row's value is expected to match.
func (c *comparison) compareMetadata(ctx context.Context, p *pair) error {
	span := func(o *operand) string {
		return fmt.Sprintf("(SELECT concat_ws(' to ', nullif(min(%[1]s), max(%[1]s)), max(%[1]s)) FROM %s)", p.value(o.side), o.from)
	}
	var left, right string
	if err := c.Conn.QueryRowContext(ctx, "SELECT "+span(c.left)+", "+span(c.right)).Scan(&left, &right); err != nil || left == right {
		return err
	}
	c.add(Difference{Kind: LoadMetadata, Column: p.left.name, Examples: []Example{{Left: &left, Right: &right}}[:min(1, c.examples)]})
	return nil
}
