package verify

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/hubweave/hubweave/pkg/layout/dataout"
	"github.com/hubweave/hubweave/pkg/warehouse"
)

// store reads a sync's schema.
type store struct {
	warehouse *warehouse.Warehouse
	schema    string
}

// quoted writes one name as an identifier, or several as a list of them.
func (s store) quoted(names ...string) string {
	return warehouse.ColumnList(s.warehouse.Dialect(), names)
}

func (s store) from(table string) string {
	return " FROM " + s.quoted(s.schema) + "." + s.quoted(table)
}

// fromType selects a table's rows of one object type.
func (s store) fromType(table, typeID string) string {
	return s.from(table) + " WHERE " + s.quoted(dataout.ObjectTypeID) + " = " + warehouse.Literal(typeID)
}

// distinct selects the values that a column has in a table's rows of one object type.
func (s store) distinct(column, table, typeID string) string {
	return "SELECT DISTINCT " + s.quoted(column) + s.fromType(table, typeID)
}

// row is a row of a result. Its methods give zero for NULL.
type row []any

func (r row) text(i int) string  { v, _ := r[i].(string); return v }
func (r row) number(i int) int64 { v, _ := r[i].(int64); return v }
func (r row) micros(i int) int64 { v, _ := r[i].(time.Time); return micros(v) }

// micros is a time as a table holds it, and zero for none.
func micros(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMicro()
}

// collect converts each row of a query. Nothing is handed on before the last, so it can start over after a fault.
func collect[T any](ctx context.Context, s store, query string, convert func(row) T) (all []T, err error) {
	err = warehouse.Retry(ctx, func() error {
		all = all[:0]
		err := s.warehouse.Query(ctx, query, func([]string) error { return nil }, func(values []any) error {
			all = append(all, convert(values))
			return nil
		})
		if err == nil || warehouse.Permanent(err) || ctx.Err() != nil {
			return err
		}
		return &warehouse.Fault{Message: err.Error(), Retries: 3}
	})
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", s.schema, err)
	}
	return all, nil
}

func firstNumber(r row) int64 { return r.number(0) }

func (s store) count(ctx context.Context, table string) (int64, error) {
	// COUNT has only 32 bits on Fabric.
	counts, err := collect(ctx, s, "SELECT CAST(SUM(CAST(1 AS BIGINT)) AS BIGINT)"+s.from(table), firstNumber)
	if err != nil {
		return 0, err
	}
	return counts[0], nil
}

// ids returns a type's ids in a table, ascending.
func (s store) ids(ctx context.Context, table, typeID string) ([]int64, error) {
	ids, err := collect(ctx, s, s.distinct(dataout.ObjectID, table, typeID), firstNumber)
	slices.Sort(ids)
	return ids, err
}

// rowKeys holds the columns that tell one row of a type from another.
var rowKeys = map[string][]string{
	dataout.Records: {dataout.ObjectID},
	dataout.Values:  {dataout.ObjectID, dataout.Name},
	dataout.History: {dataout.ObjectID, dataout.Name, dataout.UpdatedAt},
}

// repeated returns the ids that have two rows with one key in a table.
func (s store) repeated(ctx context.Context, table, typeID string) ([]int64, error) {
	return collect(ctx, s, s.distinct(dataout.ObjectID, table, typeID)+" GROUP BY "+s.quoted(rowKeys[table]...)+" HAVING COUNT(*) > 1", firstNumber)
}

// names returns the properties that a type has rows for in a table.
func (s store) names(ctx context.Context, table, typeID string) ([]string, error) {
	return collect(ctx, s, s.distinct(dataout.Name, table, typeID), func(r row) string { return r.text(0) })
}

// stored is all that the tables hold for one id.
type stored struct {
	// rows counts those in the table of records, of which the last is kept.
	rows             int
	created, updated int64
	// garbled says that PROPERTIES is not an object of strings.
	garbled bool
	cells   cells
	// known says that SYNC_IDS has the id as a live one.
	known bool
}

// rowShapes says what is selected after a table's OBJECTID, and where it goes.
var rowShapes = map[string]struct {
	columns []string
	add     func(*stored, row)
}{
	dataout.Records: {[]string{dataout.Properties, dataout.CreatedAt, dataout.UpdatedAt}, func(s *stored, r row) {
		var values map[string]string
		s.garbled = json.Unmarshal([]byte(r.text(0)), &values) != nil || values == nil
		s.rows, s.created, s.updated, s.cells.object = s.rows+1, r.micros(1), r.micros(2), nil
		for name, text := range values {
			s.cells.object = append(s.cells.object, cell{name: name, text: text})
		}
	}},
	dataout.Values: {[]string{dataout.Name, dataout.Value, dataout.UpdatedAt}, func(s *stored, r row) {
		s.cells.values = append(s.cells.values, cell{name: r.text(0), text: r.text(1), at: r.micros(2)})
	}},
	dataout.History: {[]string{dataout.Name, dataout.Value, dataout.UpdatedAt, dataout.SourceType, dataout.SourceID, dataout.UpdatedByUserID}, func(s *stored, r row) {
		s.cells.history = append(s.cells.history,
			cell{name: r.text(0), text: r.text(1), at: r.micros(2), sourceType: r.text(3), sourceID: r.text(4), user: r.number(5)})
	}},
	dataout.SyncIDs: {[]string{dataout.Gone}, func(s *stored, r row) { s.known = r[0] == false }},
}

// load returns what some tables hold for each of some ascending ids.
func (s store) load(ctx context.Context, tables []string, typeID string, ids []int64) ([]stored, error) {
	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = strconv.FormatInt(id, 10)
	}
	id := s.quoted(dataout.ObjectID)
	// The bounds let a column store skip most of a table.
	among := fmt.Sprintf(" AND %s BETWEEN %s AND %s AND %[1]s IN (%[4]s)", id, texts[0], texts[len(ids)-1], strings.Join(texts, ", "))
	all := make([]stored, len(ids))
	for _, table := range tables {
		shape := rowShapes[table]
		rows, err := collect(ctx, s, "SELECT "+id+", "+s.quoted(shape.columns...)+s.fromType(table, typeID)+among, func(r row) row { return r })
		if err != nil {
			return nil, err
		}
		for _, r := range rows {
			if i, ok := slices.BinarySearch(ids, r.number(0)); ok {
				shape.add(&all[i], r[1:])
			}
		}
	}
	return all, nil
}

// cell is a value or a revision, with as much about it as its table holds.
type cell struct {
	name, text           string
	at                   int64
	sourceType, sourceID string
	user                 int64
}

func (c cell) compare(other cell) int {
	if c.name != other.name {
		return cmp.Compare(c.name, other.name)
	}
	return cmp.Or(cmp.Compare(c.at, other.at), cmp.Compare(c.text, other.text),
		cmp.Compare(c.sourceType, other.sourceType), cmp.Compare(c.sourceID, other.sourceID), cmp.Compare(c.user, other.user))
}

// cells is a record as the three tables lay it out.
type cells struct{ object, values, history []cell }

func (c cells) sort() {
	for _, some := range [][]cell{c.object, c.values, c.history} {
		slices.SortFunc(some, cell.compare)
	}
}
