package warehouse

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hubweave/hubweave/pkg/table"
)

// Verdict says whether a table can be adopted.
type Verdict string

// The verdicts.
const (
	Adoptable Verdict = "adoptable"
	Adopted   Verdict = "adopted"
	Owned     Verdict = "owned"      // it is the sync's already
	LeftAlone Verdict = "left_alone" // the sync would not fill it
	Refused   Verdict = "refused"
)

// Fate is what a run does to an adopted table.
type Fate string

// The fates.
const (
	Merged   Fate = "merged"   // its rows and columns stay
	Refilled Fate = "refilled" // its columns stay
	Replaced Fate = "replaced" // its name stays
)

// Wanted is a table that a sync would publish.
type Wanted struct {
	Target
	// Later holds the columns that it may gain during a run.
	Later []table.Column
}

// Candidate is a table in a sync's schema, compared with what the sync would publish under its name.
type Candidate struct {
	table.ID
	Status Verdict `json:"status"`
	Fate   Fate    `json:"fate,omitzero"`
	Rows   int64   `json:"rows,omitzero"`
	// Added names the columns that only hubweave has, and Foreign those that only the table has.
	Added    []string  `json:"added,omitempty"`
	Foreign  []string  `json:"foreign,omitempty"`
	Retyped  []Retyped `json:"retyped,omitempty"`
	Problems []Problem `json:"problems,omitempty"`

	wanted   Wanted
	standing standing
}

// Retyped is a column to which hubweave gives another type.
type Retyped struct {
	Column string `json:"column"`
	From   string `json:"from"`
	To     string `json:"to"`
}

// Problem is a reason for refusing a table.
type Problem struct {
	Reason string `json:"reason"`
	// SQL, if set, removes it.
	SQL string `json:"sql,omitzero"`
}

// Refuse adds a problem, and the statement, if any, that removes it.
func (c *Candidate) Refuse(statement, format string, args ...any) {
	c.Status, c.Problems = Refused, append(c.Problems, Problem{Reason: fmt.Sprintf(format, args...), SQL: statement})
}

// Survey lists what is in a schema, and compares it with the tables that a sync wants. It changes nothing.
func (w *Warehouse) Survey(ctx context.Context, run Run, schema string, wanted []Wanted) (all []Candidate, err error) {
	published, err := w.Inspect(ctx, run, schema)
	if err != nil {
		return nil, err
	}
	err = w.do(ctx, Read, func(s session) error {
		found, err := s.foundTables(ctx, schema)
		if err != nil {
			return err
		}
		all = nil
		for _, id := range slices.SortedFunc(maps.Keys(found), table.ID.Compare) {
			c := Candidate{ID: id, Status: LeftAlone}
			i := slices.IndexFunc(wanted, func(t Wanted) bool {
				_, exact := found[t.Table.ID]
				return t.Table.ID == id || !exact && strings.EqualFold(t.Table.String(), id.String())
			})
			switch {
			case id.Name == logName:
				continue
			case i >= 0:
				c.wanted = wanted[i]
				if err := w.examine(ctx, s, run, &c, found[id]); err != nil {
					return err
				}
			case published[id.Name].Exists:
				c.Status = Owned
			}
			all = append(all, c)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("look at %s: %w", schema, err)
	}
	return all, nil
}

func (w *Warehouse) examine(ctx context.Context, s session, run Run, c *Candidate, found foundTable) error {
	t := c.wanted.Table
	st, err := s.standing(ctx, run, c.wanted.Target)
	switch c.standing = st; {
	case err != nil:
		return err
	case !st.live.Valid && c.Schema != t.Schema:
		c.Refuse("", "the sync's schema is %s, and here letter case matters; spell it %s in the configuration", t.Schema, c.Schema)
	case !st.live.Valid:
		c.Refuse(s.Rename(c.ID, t.Name), "hubweave spells its name %s, and here letter case matters", t.Name)
	case st.logged() && st.latest.sameWriter(run):
		c.Status = Owned
	case st.logged():
		c.Refuse("", "it belongs to the sync %q of HubSpot account %d; give this sync another schema or, if that one was renamed or is gone, drop %s",
			st.latest.run.Sync, st.latest.run.Account, logID(t.Schema))
	case found.view:
		c.Refuse("", "it is a view, and hubweave needs the name for a table; rename or drop it")
	default:
		protection, err := w.protection(ctx, s, st)
		if err != nil {
			return err
		}
		counts, err := s.counts(ctx, t.ID, nil)
		if err != nil {
			return err
		}
		c.Status, c.Fate, c.Rows = Adoptable, Replaced, counts[0]
		if t.Keep != nil {
			c.Fate = Merged
		} else if protection != nil || c.wanted.KeepObject {
			c.Fate = Refilled
		}
		if c.Fate == Merged && protection != nil && protection.HidesRows() {
			c.Refuse("", "it keeps its old rows, and a security policy can hide them from hubweave; put the policy on a view of it")
		}
		c.compare(s.Dialect, found.columns)
	}
	return nil
}

// compare notes how the columns differ. Only a table that stays can be refused for them.
func (c *Candidate) compare(d Dialect, have []foundColumn) {
	t, alter := c.wanted.Table, d.Alter(c.ID)
	stays, known := c.Fate != Replaced, slices.Concat(t.Columns, c.wanted.Later)
	for _, ours := range t.Columns {
		if slices.ContainsFunc(have, func(f foundColumn) bool { return c.matches(f, ours) }) {
			continue
		}
		if c.Added = append(c.Added, ours.Name); c.Fate == Merged && slices.Contains(t.Key, ours.Name) {
			c.Refuse("", "it lacks %s, so its old rows could not be matched with new ones; give that name to the column that holds it", ours.Name)
		}
	}
	for _, f := range have {
		i := slices.IndexFunc(known, func(ours table.Column) bool { return c.matches(f, ours) })
		if i < 0 {
			if c.Foreign = append(c.Foreign, f.name); stays && f.required {
				c.Refuse("", "%s is NOT NULL, and hubweave has no value for it; drop it, or let it be NULL", f.name)
			}
			continue
		}
		ours, to := known[i], d.ColumnType(known[i])
		isKey := slices.Contains(t.Key, ours.Name)
		if f.name != ours.Name {
			c.Refuse(alter.RenameColumn(f.name, ours.Name), "hubweave spells %s as %s", f.name, ours.Name)
		}
		if !strings.EqualFold(f.typeName(), to) {
			c.Retyped = append(c.Retyped, Retyped{Column: ours.Name, From: f.typeName(), To: to})
		}
		switch alwaysFilled := isKey || ours.Name == t.Columns[len(t.Columns)-1].Name; {
		case !stays:
		case !f.holds(d, ours, isKey):
			c.Refuse(alter.Convert(f.typeName(), ours), "%s is %s, where hubweave needs %s", f.name, f.typeName(), to)
		case f.required && !alwaysFilled:
			c.Refuse(alter.Convert(f.typeName(), ours), "%s is NOT NULL, and may have no value", f.name)
		}
	}
	if width := len(have) + len(c.Added); stays && width > table.MaxColumns {
		c.Refuse("", "it would have %d columns, where %d is the limit; drop those that you no longer need, or select fewer `properties`", width, table.MaxColumns)
	}
}

// matches overlooks letter case in a table that stays, where both spellings would end up side by side.
func (c *Candidate) matches(f foundColumn, ours table.Column) bool {
	return f.name == ours.Name || c.Fate != Replaced && strings.EqualFold(f.name, ours.Name)
}
