package diff

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// repeated is a verdict but no difference: a key has the same several rows on both sides.
const repeated Kind = "repeated"

// finding is a Difference whose examples are still hashes of keys.
type finding struct {
	Difference
	keys list[uint64]
	// column is nil for a difference in whole rows.
	column *pair
}

// compareRows reduces each row to two hashes, so that a table's width adds
// nothing to what is held. Only the keys that disagree are looked at again.
func (c *comparison) compareRows(ctx context.Context) error {
	if err := c.judgeKeys(ctx); err != nil {
		return err
	}
	var findings []finding
	var f finding
	changed := false
	query := fmt.Sprintf("SELECT kind, side, sum(n)::BIGINT, min(k, %d) FROM verdicts GROUP BY ALL ORDER BY ALL", max(1, c.examples))
	err := c.scan(ctx, query, []any{&f.Kind, &f.Side, &f.Rows, &f.keys}, func() {
		switch f.Kind {
		case repeated:
			c.result.RepeatedKeys = f.Rows
		case DifferentValue:
			changed = true
		default:
			f.Detail = c.detail(f.Difference)
			findings = append(findings, f)
		}
	})
	if err == nil {
		err = c.report(ctx, findings)
	}
	if err != nil || !changed {
		return err
	}
	for chunk := range slices.Chunk(where(c.shared, func(p *pair) bool { return !slices.Contains(c.key, p) }), columnsPerPass) {
		if err := c.compareValues(ctx, chunk); err != nil {
			return err
		}
	}
	return nil
}

func (c *comparison) detail(d Difference) string {
	switch {
	case d.Kind == DuplicateKey && d.Side == "":
		return "several rows on both sides, and not the same"
	case d.Kind == DuplicateKey:
		return "several rows on the " + string(d.Side)
	case d.Kind == NewerRow && d.Side == Left:
		return "on the left, since the right's last sync at " + c.right.synced.Format(time.RFC3339)
	case d.Kind == NewerRow:
		return "on the right, since the left's last sync at " + c.left.synced.Format(time.RFC3339)
	}
	return onlyOn(d.Side)
}

// judgeKeys fills the table verdicts with each key that does not have one equal
// row on each side. Without a key, the whole row is one, and may well repeat.
func (c *comparison) judgeKeys(ctx context.Context) error {
	verdict := func(kind Kind, side Side, rows string) string {
		return fmt.Sprintf("{kind: '%s', side: '%s', n: %s}", kind, side, rows)
	}
	doubt := "nl <> nr"
	cases := fmt.Sprintf("WHEN nl > nr AND born_since THEN %s WHEN born_since THEN %s WHEN nl > nr THEN %s ELSE %s",
		verdict(NewerRow, Left, "nl - nr"), verdict(NewerRow, Right, "nr - nl"), verdict(OneSidedRow, Left, "nl - nr"), verdict(OneSidedRow, Right, "nr - nl"))
	if len(c.key) > 0 {
		doubt += " OR balance <> 0 OR nl > 1"
		cases = fmt.Sprintf(`WHEN nl = nr AND balance = 0 THEN %s
			WHEN greatest(nl, nr) > 1 AND NOT (least(nl, nr) = 0 AND born_since) THEN
				CASE WHEN nr <= 1 THEN %s WHEN nl <= 1 THEN %s ELSE %s END
			WHEN nl = nr THEN
				CASE WHEN cl > greatest(cr, %s) THEN %s WHEN cr > greatest(cl, %s) THEN %s ELSE %s END `,
			verdict(repeated, "", "1"), verdict(DuplicateKey, Left, "1"), verdict(DuplicateKey, Right, "1"), verdict(DuplicateKey, "", "1"),
			c.right.lastSync(), verdict(NewerRow, Left, "1"), c.left.lastSync(), verdict(NewerRow, Right, "1"), verdict(DifferentValue, "", "1")) + cases
	}
	return c.exec(ctx, `CREATE OR REPLACE TABLE verdicts AS SELECT k, unnest(CASE %s END) FROM (
			SELECT k, count(if(on_left, 1, NULL)) AS nl, count(if(on_left, NULL, 1)) AS nr, sum(if(on_left, h::HUGEINT, -h::HUGEINT)) AS balance,
				bool_and(born_since) AS born_since, max(if(on_left, changed, NULL)) AS cl, max(if(on_left, NULL, changed)) AS cr
			FROM (%s UNION ALL %s) GROUP BY k)
		WHERE %s`, cases, c.digest(c.left), c.digest(c.right), doubt)
}

// digest selects what judgeKeys needs of each row.
func (c *comparison) digest(o *operand) string {
	changed := latest(each(o.named(changeTimes), func(own *column) string { return c.eventTime(o, own) }))
	born, content := changed, "0::UBIGINT"
	if len(c.key) > 0 {
		content = hash(o.side, c.shared...)
		// An old record that one side lacks is missing, however lately it was edited.
		if births := o.named(birthTimes); len(births) > 0 {
			born = c.eventTime(o, births[0])
		}
	} else {
		born = latest(append(each(o.named(birthTimes), func(own *column) string { return c.eventTime(o, own) }), changed))
	}
	return fmt.Sprintf("SELECT %s AS k, %s AS h, %t AS on_left, coalesce(%s > %s, false) AS born_since, %s AS changed FROM %s",
		hash(o.side, c.identity()...), content, o == c.left, born, c.other(o).lastSync(), changed, o.from)
}

// eventTime is a column's time, unless it lies ahead as the open end of a revision does.
// Of two clocks it takes the earlier reading, so that no zone makes a row look new.
func (c *comparison) eventTime(o *operand, own *column) string {
	at := own.instant()
	for _, p := range c.shared {
		if p.on(o.side) == own && p.zone != nil {
			at = fmt.Sprintf("least(%s, %s)", at, p.zone.across(o.side, at))
		}
	}
	return fmt.Sprintf("if(%s < %s, %s, NULL)", own.instant(), timestamp(time.Now().Add(24*time.Hour)), at)
}

// lastSync is the time after which a row is new to this side. If it is not known, no row is.
func (o *operand) lastSync() string {
	if o.synced.IsZero() {
		return "TIMESTAMP 'infinity'"
	}
	return timestamp(o.synced)
}

func timestamp(t time.Time) string {
	return "TIMESTAMP '" + t.UTC().Format("2006-01-02 15:04:05.999999") + "'"
}

// compareValues finds which of the columns differ in the rows that do.
func (c *comparison) compareValues(ctx context.Context, pairs []*pair) error {
	hashes := func(o *operand) string {
		selected := []string{hash(o.side, c.key...) + " AS k"}
		for i, p := range pairs {
			selected = append(selected, fmt.Sprintf("%s AS h%d, %s AS t%[2]d", hash(o.side, p), i, p.statedTime(o.side)))
		}
		return fmt.Sprintf("(SELECT * FROM (SELECT %s FROM %s) SEMI JOIN (SELECT k FROM verdicts WHERE kind = '%s') USING (k))", commas(selected), o.from, DifferentValue)
	}
	// Each column gives NULL if it is equal, and otherwise its number and whether only the zone differs.
	cells := make([]string, len(pairs))
	for i, p := range pairs {
		cells[i] = fmt.Sprintf("CASE WHEN l.h%[1]d <> r.h%[1]d AND NOT (%[2]t AND coalesce(l.t%[1]d = r.t%[1]d, false)) THEN {i: %[1]d, zone: coalesce(l.t%[1]d = r.t%[1]d, false)} END", i, p.zone != nil)
	}
	query := fmt.Sprintf(`SELECT cell.i, cell.zone, count(*), min(k, %d) FROM (SELECT k, unnest([%s]) AS cell FROM %s l JOIN %s r USING (k))
		WHERE cell IS NOT NULL GROUP BY 1, 2 ORDER BY 1, 2`, max(1, c.examples), commas(cells), hashes(c.left), hashes(c.right))
	var findings []finding
	var i int
	var onlyZone bool
	var rows int64
	var keys list[uint64]
	err := c.scan(ctx, query, []any{&i, &onlyZone, &rows, &keys}, func() {
		f := finding{Difference{Kind: DifferentValue, Column: pairs[i].left.name, Rows: rows}, keys, pairs[i]}
		if onlyZone {
			f.Kind, f.Detail = TimeZone, "one instant, written in two ways"
		}
		findings = append(findings, f)
	})
	if err != nil {
		return err
	}
	return c.report(ctx, findings)
}

// statedTime is the instant that a value states, where unequal values can state the same: in text
// with an offset, and in a column with a zone, where a time such as an open end is not converted.
func (p *pair) statedTime(side Side) string {
	switch c := p.on(side); {
	case p.zone != nil:
		return c.instant()
	case p.both(textual):
		return fmt.Sprintf(`if(regexp_matches(%[1]s, '^\d{4}-\d\d-\d\d[T ]\d\d:\d\d'), TRY_CAST(%[1]s AS TIMESTAMPTZ), NULL)`, c.text())
	}
	return "NULL::BOOLEAN"
}
