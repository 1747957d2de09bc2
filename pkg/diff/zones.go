package diff

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hubweave/hubweave/pkg/warehouse"
)

const zoneSample = 2000

// zone relates two clocks: one side has local time where the other has UTC.
type zone struct {
	local Side
	// name is a time zone's. Without one, local time is ahead by a fixed offset.
	name   string
	offset time.Duration
}

// align puts a side's time on the local clock, which unlike the reverse is never ambiguous.
func (z *zone) align(side Side, instant string) string {
	if z == nil || side == z.local {
		return instant
	}
	return z.across(side, instant)
}

// across puts a side's time on the other side's clock.
func (z *zone) across(side Side, instant string) string {
	from, to, offset := "'UTC'", warehouse.Literal(z.name), z.offset
	if side == z.local {
		from, to, offset = to, from, -offset
	}
	if z.name == "" {
		return fmt.Sprintf("(%s + to_microseconds(%d))", instant, offset.Microseconds())
	}
	return fmt.Sprintf("timezone(%s, timezone(%s, %s))", to, from, instant)
}

func (z *zone) String() string {
	if z.name != "" {
		return fmt.Sprintf("the %s has the local time of a zone like %s", z.local, z.name)
	}
	direction := "ahead"
	if z.offset < 0 {
		direction = "behind"
	}
	return fmt.Sprintf("the %s is %g h %s", z.local, z.offset.Abs().Hours(), direction)
}

// findZones looks for columns in which one offset or time zone turns most of
// one side's times into the other's. A single time that moved is no evidence.
func (c *comparison) findZones(ctx context.Context) error {
	times := where(c.shared, func(p *pair) bool { return p.either(temporal) })
	for chunk := range slices.Chunk(times, columnsPerPass) {
		// Where the time is part of the key, an anchor has several rows, and the earliest stands for them.
		earliest := func(o *operand) string {
			return fmt.Sprintf("(SELECT %s AS anchor, [%s] AS times FROM %s GROUP BY 1)", c.anchor(o.side),
				commas(each(chunk, func(p *pair) string { return "min(" + p.on(o.side).instant() + ")" })), c.sample(o, zoneSample))
		}
		err := c.exec(ctx, `CREATE OR REPLACE TEMP TABLE times AS
			SELECT DISTINCT * FROM (SELECT unnest(range(%d)) AS i, unnest(a.times) AS l, unnest(b.times) AS r FROM %s a JOIN %s b USING (anchor))
			WHERE year(l) < 9999 AND year(r) < 9999`, len(chunk), earliest(c.left), earliest(c.right))
		if err != nil {
			return err
		}
		for i, p := range chunk {
			if err := c.findZone(ctx, p, fmt.Sprintf("(SELECT l, r, epoch_us(r) - epoch_us(l) AS ahead FROM times WHERE i = %d)", i)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *comparison) findZone(ctx context.Context, p *pair, times string) error {
	plausible := fmt.Sprintf("ahead <> 0 AND ahead %% %d = 0 AND abs(ahead) <= %d", (15 * time.Minute).Microseconds(), (14 * time.Hour).Microseconds())
	var all, equal, shifted, usual int64
	err := c.Conn.QueryRowContext(ctx, fmt.Sprintf(`SELECT count(*), count(*) FILTER (ahead = 0), count(*) FILTER (%[1]s), coalesce(mode(ahead) FILTER (%[1]s), 0) FROM %s`,
		plausible, times)).Scan(&all, &equal, &shifted, &usual)
	if err != nil || shifted < max(2, all/10) {
		return err
	}
	// The zones are tried in both directions. A fixed offset wins a tie, as it has no name.
	query := fmt.Sprintf(`WITH sampled AS %s, zones AS (SELECT name FROM pg_timezone_names() WHERE name LIKE '%%/%%')
		SELECT * FROM (
			SELECT 'right' AS local, '' AS name, count(*) AS fits FROM sampled WHERE ahead = %d
			UNION ALL SELECT 'right', name, count(*) FROM sampled, zones WHERE timezone(name, timezone('UTC', l)) = r GROUP BY name
			UNION ALL SELECT 'left', name, count(*) FROM sampled, zones WHERE timezone(name, timezone('UTC', r)) = l GROUP BY name)
		ORDER BY fits DESC, name <> '', NOT regexp_matches(name, '^(America|Europe|Australia)/'), name LIMIT 1`, times, usual)
	best := zone{offset: time.Duration(usual) * time.Microsecond}
	var fits int64
	if err := c.Conn.QueryRowContext(ctx, query).Scan(&best.local, &best.name, &fits); err != nil || fits <= max(1, all/2, equal) {
		return err
	}
	p.zone = &best
	d := Difference{Kind: TimeZone, Column: p.left.name, Detail: best.String()}
	var left, right *string
	err = c.scan(ctx, fmt.Sprintf("SELECT l::VARCHAR, r::VARCHAR FROM %s WHERE ahead = %d ORDER BY l DESC LIMIT %d", times, usual, c.examples),
		[]any{&left, &right}, func() { d.Examples = append(d.Examples, Example{Left: left, Right: right}) })
	c.add(d)
	return err
}
