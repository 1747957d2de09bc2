package main

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"github.com/hubweave/hubweave/pkg/sim/hubspotsim"
)

// measureChanges times the run that follows a full one, after 1% of the records have changed.
func (o options) measureChanges(ctx context.Context, account hubspotsim.Options) error {
	unlimited, settings := account, o.selectAll(account)+", mode: incremental"
	unlimited.Limits, unlimited.Latency = hubspotsim.Limits{}, hubspotsim.Latency{}
	return o.withRig(unlimited, settings, func(r *rig) (err error) {
		if _, err := r.sync(ctx); err != nil {
			return err
		}
		// The same seed gives the same account, now with its limits.
		if r.hub, err = hubspotsim.Start(account); err != nil {
			return err
		}
		defer r.hub.Close()
		r.account = account
		if err := errors.Join(r.change(), os.WriteFile(r.file(), []byte(r.configuration(settings)), 0o600)); err != nil {
			return err
		}
		began := time.Now()
		cost, err := r.sync(ctx)
		if err != nil {
			return err
		}
		r.print(cost, r.linkFloor())
		err = r.query(ctx, "SELECT MAX(LOGGEDAT) FROM hubspot_data_out_bench.SYNC_LOG WHERE STEP = 'published' AND TABLENAME LIKE 'OBJECT%'", func(row []any) error {
			line("objects", "published after %.1f s", row[0].(time.Time).Sub(began).Seconds())
			return nil
		})
		return errors.Join(err, r.check(ctx))
	})
}

// change edits nine in a thousand records and creates one, and deletes and archives as the options say.
func (r *rig) change() (err error) {
	type record struct {
		kind string
		id   int64
	}
	var all []record
	for _, t := range r.account.Types {
		for id := range r.hub.IDs(cmp.Or(t.ID, t.Name)) {
			all = append(all, record{cmp.Or(t.ID, t.Name), id})
		}
	}
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	values := map[string]string{"hubspot_owner_id": "102"}
	for i, record := range all[:min(len(all)/100+r.deletions+r.archivals, len(all))] {
		switch {
		case i < r.deletions:
			err = errors.Join(err, r.hub.Delete(record.kind, record.id))
		case i < r.deletions+r.archivals:
			err = errors.Join(err, r.hub.Archive(record.kind, record.id))
		case i%10 == 0:
			_, failed := r.hub.Create(record.kind, values)
			err = errors.Join(err, failed)
		default:
			err = errors.Join(err, r.hub.Edit(record.kind, record.id, values))
		}
	}
	return err
}

// linkFloor is the least time in which every link can be read again.
func (r *rig) linkFloor() time.Duration {
	records := 0
	for _, pair := range r.account.Pairs {
		records += r.account.Types[slices.IndexFunc(r.account.Types, func(t hubspotsim.TypeSpec) bool { return t.Name == pair.From })].Records
	}
	return time.Duration(records) * 10 * time.Second / time.Duration(1000*max(r.account.Limits.Associations, 1))
}
