package push

import (
	"context"
	"crypto/rand"
	"path/filepath"

	"github.com/go-json-experiment/json"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/hubspot"
	"github.com/hubweave/hubweave/pkg/spool"
	"github.com/hubweave/hubweave/pkg/table"
)

// Request is what a plan is made from.
type Request struct {
	Push    config.Push
	HubSpot *hubspot.Client
	// Read copies the source to a Parquet file at out.
	Read func(ctx context.Context, expected []string, out string) (Source, error)
	// Root is the spool, and Run the folder for the plan's files.
	Root, Run spool.Folder
	// Full sends the rows that have not changed too.
	Full bool
	// Alive is called on progress.
	Alive func()
}

// Prepare reads, checks and converts the source. It writes only to the run's
// folder. What the configuration or the source has wrong is a *config.Error.
// The plan must be closed.
func Prepare(ctx context.Context, request Request) (*Plan, error) {
	desk, discard, err := request.Run.Desk()
	if err != nil {
		return nil, err
	}
	// An attempt that was given up for dead may still keep its own files.
	p, err := prepare(ctx, request, filepath.Join(desk, rand.Text()))
	if err != nil {
		discard()
		return nil, err
	}
	p.releases = append(p.releases, discard)
	return p, nil
}

// prepare writes files whose paths begin with attempt.
func prepare(ctx context.Context, request Request, attempt string) (*Plan, error) {
	var meter hubspot.Meter
	ctx = hubspot.WithMeter(ctx, &meter)
	account, err := request.HubSpot.Account(ctx)
	if err != nil {
		return nil, err
	}
	push := request.Push
	m, err := describe(ctx, request.HubSpot, push)
	if err != nil {
		return nil, err
	}
	source, err := request.Read(ctx, m.expected(), attempt+"-source.parquet")
	if err != nil {
		return nil, err
	}
	p := &Plan{Name: push.Name, Account: account.ID, Type: m.target, Operation: push.Operation, Key: push.Key, BatchSize: push.BatchSize, MaxErrors: push.MaxErrors,
		Remembers: !push.Manual && (push.Operation == config.Update || push.Operation == config.Upsert), Rejects: push.Rejects, Source: source}
	if len(source.Columns) == 0 { // a file with no rows need have no header
		return p, nil
	}
	if err := m.bind(ctx, request.HubSpot, source.Columns); err != nil {
		return nil, err
	}
	p.Witness, p.Links, p.Notices, p.Requests = m.witness(), m.links, m.notices, meter.Requests()
	if err := m.decideConventions(ctx, source); err != nil {
		return nil, err
	}
	return p, p.convert(ctx, m, request, attempt)
}

// convert sorts the rows into those to send, those to reject and those that need no write.
func (p *Plan) convert(ctx context.Context, m *mapping, request Request, attempt string) error {
	last := map[digest]int64{}
	err := p.Source.each(ctx, func(position int64, cells []string) error {
		if r, _ := m.row(position, cells); r.Key != "" { // a rejected row still supersedes
			last[p.keyDigest(r)] = position
		}
		request.Alive()
		return nil
	})
	if err != nil {
		return err
	}
	var written memory
	if p.Remembers && !request.Full {
		if written, err = recall(request.Root, p.Name); err != nil {
			return err
		}
	}
	unchanged := memory{}
	p.Rows, err = writePart(attempt+"-rows.parquet", 1, func(rows *table.Writer) (err error) {
		p.Refused, err = writePart(attempt+"-refused.parquet", 1, func(refused *table.Writer) error {
			return p.Source.each(ctx, func(position int64, cells []string) error {
				request.Alive()
				p.Counts.Rows++
				r, refusal := m.row(position, cells)
				text, err := json.Marshal(r, json.Deterministic(true))
				switch key := p.keyDigest(r); {
				case r.Key != "" && last[key] != position:
					p.Counts.Superseded++
				case refusal != nil:
					p.Counts.Rejected++
					refused.Int(position).Text(refusal.Error()).EndRow()
				case p.Operation == config.Update && len(r.Properties)+len(r.Links) == 0:
					p.Counts.Unchanged++
				case len(written) > 0 && written[key] == p.rowDigest(r):
					p.Counts.Unchanged++
					unchanged[key] = written[key]
				default:
					rows.Int(position).Text(string(text)).EndRow()
				}
				return err
			})
		})
		return err
	})
	if err != nil || !p.Remembers {
		return err
	}
	return spool.Put(request.Run, unchangedFile, unchanged.packed())
}
