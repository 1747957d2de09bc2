package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/connect"
	"github.com/hubweave/hubweave/pkg/warehouse"
	"github.com/hubweave/hubweave/pkg/warehouse/duckdb"
)

// digest sums a table up, so that hundreds of millions of rows can be compared.
type digest struct{ rows, ids, bytes int64 }

// modulus keeps a sum of ids within 64 bits.
const modulus = 1_000_003

func (d *digest) add(id int64, text string) {
	d.rows++
	d.ids += id % modulus
	d.bytes += int64(len(text))
}

// expectation is a table's digest, and the columns that it is taken from.
type expectation struct {
	table, id, text string
	digest
}

func (r *rig) truth() []expectation {
	records := expectation{table: "OBJECT_WITH_OBJECT_PROPERTIES", id: "OBJECTID", text: "OBJECTTYPEID"}
	values := expectation{table: "OBJECT_PROPERTIES", id: "OBJECTID", text: "VALUE"}
	history := expectation{table: "OBJECT_PROPERTIES_HISTORY", id: "OBJECTID", text: "VALUE"}
	links := expectation{table: "ASSOCIATIONS", id: "TOOBJECTID", text: "ASSOCIATIONCATEGORY"}
	events := expectation{table: "EVENTS_VISITED_PAGE", id: "OBJECTID", text: "ID"}
	for _, t := range r.account.Types {
		for record := range r.hub.Records(cmp.Or(t.ID, t.Name)) {
			records.add(record.ID, record.TypeID)
			for _, value := range record.Values {
				values.add(record.ID, value)
			}
			for _, revisions := range record.History {
				for _, revision := range revisions {
					if r.history {
						history.add(record.ID, revision.Value)
					}
				}
			}
		}
	}
	for _, pair := range r.account.Pairs {
		for link := range r.hub.Links(pair.From, pair.To) {
			for _, t := range link.Types {
				links.add(link.ToID, t.Category)
			}
		}
	}
	for _, spec := range r.account.Events {
		for e := range r.hub.Events(spec.Name) {
			events.add(e.ObjectID, e.ID)
		}
	}
	return []expectation{records, values, history, links, events}
}

func (r *rig) query(ctx context.Context, sql string, row func([]any) error) (err error) {
	settings, err := config.Load(r.file())
	if err != nil {
		return err
	}
	connections := connect.NewPool(settings, connect.Options{
		DuckDB: func(path string) (warehouse.Engine, error) { return duckdb.New(duckdb.Options{Path: path}) }})
	defer func() { err = errors.Join(err, connections.Close()) }()
	destination, err := connections.Warehouse("")
	if err != nil {
		return err
	}
	return destination.Query(ctx, sql, func([]string) error { return nil }, row)
}

// check compares what has landed with the simulator's own records.
func (r *rig) check(ctx context.Context) error {
	length, rows := map[string]string{"duckdb": "strlen", "fabric": "DATALENGTH"}[r.destination], int64(0)
	for _, want := range r.truth() {
		if want.rows == 0 {
			continue
		}
		var got digest
		query := fmt.Sprintf(`SELECT SUM(CAST(1 AS BIGINT)), SUM("%s" %% %d), SUM(CAST(%s("%s") AS BIGINT)) FROM hubspot_data_out_bench.%s`,
			want.id, modulus, length, want.text, want.table)
		err := r.query(ctx, query, func(sums []any) error {
			_, err := fmt.Sscan(fmt.Sprintln(sums...), &got.rows, &got.ids, &got.bytes)
			return err
		})
		if err == nil && got != want.digest {
			err = fmt.Errorf("it has %+v where HubSpot has %+v", got, want.digest)
		}
		if err != nil {
			return fmt.Errorf("check %s: %w", want.table, err)
		}
		rows += got.rows
	}
	line("rows", "%d, whose count, ids and text lengths match HubSpot's", rows)
	return nil
}
