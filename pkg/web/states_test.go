package web

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/hubweave/hubweave/pkg/report"
	"github.com/hubweave/hubweave/pkg/spool"
)

// hostile is text as HubSpot could send it.
const hostile = `<img src=x onerror="document.title='run'"><script>document.title='run'</script>`

// states is a service with a job in every state.
type states struct {
	mu      sync.Mutex
	all     []Details
	signals []string
	down    error
}

func newStates() *states {
	now := time.Now()
	account := Account{Name: "hubweave", Quota: report.Quota{Daily: 625_000, Left: 548_310, At: now}}
	s := &states{}
	add := func(name string, status report.Status, change func(*Details)) {
		d := Details{Account: account, Purpose: "Copies HubSpot to the Fabric Warehouse Sales.", Schemas: []string{"hubspot_data_out_" + name},
			Query: "SELECT TOP 100 * FROM [hubspot_data_out_" + name + "].[OBJECT_WITH_OBJECT_PROPERTIES]", Workflow: "http://127.0.0.1:8233/namespaces/default/workflows/hubweave-run-" + name}
		d.Sync = report.Sync{Sync: name, Status: status, Schedule: "every 6h", LastSuccess: now.Add(-2 * time.Hour), NextRun: now.Add(4 * time.Hour)}
		for i, table := range []string{"OBJECT_WITH_OBJECT_PROPERTIES", "OBJECT_PROPERTIES", "ASSOCIATIONS_CONTACTS_TO_COMPANIES"} {
			d.Tables = append(d.Tables, report.Table{Schema: d.Schemas[0], Name: table, Status: report.Published, Rows: new([]int64{150_000, 7_912_440, 110_204}[i]), FreshAsOf: d.LastSuccess})
		}
		for i := range 12 {
			started := d.LastSuccess.Add(-time.Duration(i) * 6 * time.Hour)
			d.Runs = append(d.Runs, report.Run{RunID: fmt.Sprint("run", i), Status: report.Succeeded, Started: started,
				Finished: started.Add(time.Duration(170+i*37%23) * time.Second), Requests: 4012, Tables: slices.Clone(d.Tables)})
		}
		d.Runs[3].Status, d.Runs[3].Error, d.Runs[3].Tables, d.Runs[3].Finished = report.Failed, "the capacity is paused; resume it", nil, d.Runs[3].Started.Add(time.Minute)
		d.LastRun = &d.Runs[0]
		change(&d)
		s.all = append(s.all, d)
	}
	add("crm", report.Running, func(d *Details) {
		d.OpenRun, d.Live.Steps = "open", []report.Step{
			{Label: "contacts", Progress: spool.Progress{Records: 61_200, Total: 100_000}}, {Label: "companies", Progress: spool.Progress{Records: 20_000, Done: true}},
			{Label: "e_visited_page", Progress: spool.Progress{Records: 900}}, {Label: "contacts:companies"}}
	})
	add("fine", report.Succeeded, func(d *Details) { d.Tables[2].Status = report.Stale })
	add("marketing", report.Failed, func(d *Details) {
		d.Tables[1].Status, d.Tables[1].Error = report.TableFailed, "deals: the token lacks the scope crm.objects.deals.read; add it to the service key"
		d.Overdue, d.Runs[0].Status, d.Runs[0].Tables = true, report.Failed, d.Tables
	})
	add("hostile", report.Failed, func(d *Details) {
		d.Invalid, d.OpenRun, d.Live = hostile, "open", report.Live{Steps: []report.Step{{Label: hostile}}, Retries: []string{hostile}}
		d.Runs[0].Status, d.Runs[0].Error, d.Runs[0].LeftOut, d.Tables[0].Name = report.Failed, hostile, []report.LeftOut{{Source: hostile, Reason: hostile}}, hostile
	})
	add("events", report.Waiting, func(d *Details) {
		d.OpenRun, d.Wait = "open", &report.Wait{Until: now.Add(5 * time.Hour), Reason: "the account has used all of its daily API calls"}
	})
	add("new", report.Scheduled, func(d *Details) { d.Runs, d.LastRun, d.Tables, d.Query, d.LastSuccess = nil, nil, nil, "", time.Time{} })
	add("tickets", report.Paused, func(d *Details) { d.NextRun = time.Time{} })
	add("old", report.Archived, func(d *Details) { d.NextRun = time.Time{} })
	add("scores", report.Succeeded, func(d *Details) {
		d.Push, d.Purpose, d.Schemas, d.Tables, d.Runs = true, "Writes to contacts in HubSpot, by upsert.", nil, nil, d.Runs[:1]
		d.Runs[0].Push = &report.Push{Rows: 5000, Written: 4998, Rejected: 2, Rejects: "state/pushes/scores/rejects.csv"}
	})
	return s
}

func (s *states) change(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *states) Overview(context.Context) (o Overview, err error) {
	s.change(func() {
		for _, d := range s.all {
			o.Account, o.Jobs = d.Account, append(o.Jobs, d.Job)
		}
		err = s.down
	})
	return o, err
}

func (s *states) Details(_ context.Context, name string) (d Details, err error) {
	s.change(func() {
		if i := slices.IndexFunc(s.all, func(d Details) bool { return d.Sync.Sync == name }); i >= 0 {
			d, err = s.all[i], s.down
		} else {
			err = ErrUnknown
		}
	})
	return d, err
}

func (s *states) Signal(_ context.Context, name, signal string) error {
	s.change(func() { s.signals = append(s.signals, signal+" "+name) })
	return nil
}

func (s *states) sent() (signals []string) {
	s.change(func() { signals = slices.Clone(s.signals) })
	return signals
}
