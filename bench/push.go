package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/hubweave/hubweave/pkg/sim/hubspotsim"
)

// measurePush times upserts from a CSV file by a unique property.
func (o options) measurePush(ctx context.Context, account hubspotsim.Options) error {
	rows := int(100_000 * o.scale)
	account.Pairs, account.Types = nil, []hubspotsim.TypeSpec{{Name: "contacts", Extra: []hubspotsim.Property{{Name: "member", Unique: true}, {Name: "points", Type: "number"}}}}
	return o.withRig(account, "objects: contacts", func(r *rig) error {
		file := bytes.NewBufferString("member,firstname,city,points\n")
		for i := range rows {
			fmt.Fprintf(file, "%07d,Name %d,City %d,%d.5\n", i, i, i%100, i)
		}
		settings := r.configuration("objects: contacts") + "pushes: {members: {from: {file: members.csv}, object: contacts, operation: upsert, key: member}}\n"
		if err := errors.Join(os.WriteFile(filepath.Join(r.dir, "members.csv"), file.Bytes(), 0o600), os.WriteFile(r.file(), []byte(settings), 0o600)); err != nil {
			return err
		}
		began, command := time.Now(), r.command(ctx, "hubweave", "push")
		if out, err := command.CombinedOutput(); err != nil {
			return fmt.Errorf("%w\n%s", err, out)
		}
		r.print(costOf(command, began), time.Duration(rows/100)*10*time.Second/time.Duration(max(account.Limits.General, 1)))
		right := 0
		for record := range r.hub.Records("contacts") {
			var i int
			if _, err := fmt.Sscanf(record.Values["firstname"], "Name %d", &i); err != nil ||
				record.Values["member"] != fmt.Sprintf("%07d", i) || record.Values["points"] != fmt.Sprint(i, ".5") {
				return fmt.Errorf("record %d has %v", record.ID, record.Values)
			}
			right++
		}
		if right != rows {
			return fmt.Errorf("HubSpot has %d records for %d rows", right, rows)
		}
		line("records", "%d, each with its row's values", right)
		return nil
	})
}
