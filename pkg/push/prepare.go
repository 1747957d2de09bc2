package push

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"maps"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/hubspot"
	"github.com/hubweave/hubweave/pkg/permanent"
	"github.com/hubweave/hubweave/pkg/report"
	"github.com/hubweave/hubweave/pkg/spool"
	"github.com/hubweave/hubweave/pkg/table"
)

// Plan is all that sending needs, apart from credentials. It never changes.
type Plan struct {
	Name      string             `json:"name"`
	Account   int64              `json:"account"`
	Type      hubspot.ObjectType `json:"type"`
	Operation config.Operation   `json:"operation"`
	Key       string             `json:"key,omitzero"`
	// Witness is a unique property by which a record that may have been created can be found.
	Witness   string `json:"witness,omitzero"`
	Links     []Link `json:"links,omitempty"`
	BatchSize int    `json:"batch_size"`
	MaxErrors int    `json:"max_errors"`
	// Remembers says that the next run skips what this one has written.
	Remembers bool   `json:"remembers,omitzero"`
	Rejects   string `json:"rejects,omitzero"`

	Source Source `json:"source"`
	// Rows holds, as JSON, each Row to send, and Refused the reason for each that is not fit to.
	Rows     table.Part  `json:"rows"`
	Refused  table.Part  `json:"refused"`
	Counts   report.Push `json:"counts"`
	Requests int64       `json:"requests"`
	Notices  []string    `json:"notices,omitempty"`

	releases []func() // of its local files
}

// Close removes the plan's local files.
func (p *Plan) Close() {
	for _, release := range p.releases {
		release()
	}
}

// parts returns the files that the plan has.
func (p *Plan) parts() []*table.Part {
	return slices.DeleteFunc([]*table.Part{&p.Source.Part, &p.Rows, &p.Refused}, func(part *table.Part) bool { return part.Path == "" })
}

// Row is a converted row.
type Row struct {
	Position   int64             `json:"-"`
	Key        string            `json:"key,omitzero"`
	Properties map[string]string `json:"properties,omitempty"`
	Links      []Target          `json:"links,omitempty"`
}

// Target is a record that a row is to be linked to.
type Target struct {
	// Link is an index into the plan's.
	Link int    `json:"link"`
	Key  string `json:"key"`

	id int64
}

const planFile = "push.json"

// Saved reports whether a run's folder has a plan.
func Saved(run spool.Folder) (bool, error) {
	_, err := spool.Get[*Plan](run, planFile)
	return err == nil, unlessMissing(err)
}

// Retire removes the plan, if there is one, after which no attempt creates a record. It goes before the run's other files.
func Retire(run spool.Folder) error { return run.Remove(planFile) }

// Load reads the plan in a run's folder. It must be closed.
func Load(run spool.Folder) (*Plan, error) {
	p, err := spool.Get[*Plan](run, planFile)
	if err != nil {
		return nil, err
	}
	for _, part := range p.parts() {
		release, err := run.Fetch(part)
		if err != nil {
			p.Close()
			return nil, err
		}
		p.releases = append(p.releases, release)
	}
	return p, nil
}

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

// decideConventions reads the source for how its numbers and dates are written.
func (m *mapping) decideConventions(ctx context.Context, source Source) error {
	fields := slices.Concat(m.fields, m.linkColumns)
	err := source.each(ctx, func(position int64, cells []string) error {
		for _, f := range fields {
			f.observe(position, cells[f.column])
		}
		return nil
	})
	for _, f := range fields {
		if cause, fix := f.decide(m.columns[f.column].Name); cause != "" && err == nil {
			err = m.bad(f.setting, cause, fix)
		}
	}
	return err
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

// Save makes the plan that of its run. What it is about to write is forgotten
// first, since after a crash HubSpot may have either value.
func (p *Plan) Save(root, run spool.Folder) (err error) {
	for _, part := range p.parts() {
		if part.Path, err = run.Keep(part.Path); err != nil {
			return err
		}
	}
	if err := p.remember(root, run, nil); err != nil {
		return err
	}
	return spool.Add(run, planFile, p)
}

// Allow refuses a delete of more records than limit, which is zero if there is none.
func (p *Plan) Allow(limit int64) error {
	if p.Operation != config.Delete || limit == 0 || p.Rows.Rows <= limit {
		return nil
	}
	return permanent.Errorf("the source names %d records and at most %d may be deleted, so none is; check the source, or raise `max_deletes`", p.Rows.Rows, limit)
}

// each visits the rows to send.
func (p *Plan) each(ctx context.Context, visit func(Row) error) error {
	if p.Rows.Rows == 0 {
		return nil
	}
	return Source{p.Rows, []Column{{}}}.each(ctx, func(position int64, cells []string) error {
		r := Row{Position: position}
		if err := json.Unmarshal([]byte(cells[0]), &r); err != nil {
			return err
		}
		return visit(r)
	})
}

// Refusals visits the rows that are not fit to send.
func (p *Plan) Refusals(ctx context.Context, visit func(position int64, reason string)) error {
	if p.Refused.Rows == 0 {
		return nil
	}
	return Source{p.Refused, []Column{{}}}.each(ctx, func(position int64, cells []string) error {
		visit(position, cells[0])
		return nil
	})
}

// Samples returns the first n rows as they would be sent, without their links.
func (p *Plan) Samples(ctx context.Context, n int) (samples []hubspot.Input, err error) {
	err = p.each(ctx, func(r Row) error {
		if samples = append(samples, p.input(r, p.Operation == config.Create)); len(samples) == n {
			return io.EOF
		}
		return nil
	})
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return samples, err
}

// idProperty is the key as HubSpot's calls name it.
func (p *Plan) idProperty() string {
	if p.Key == config.RecordID {
		return ""
	}
	return p.Key
}

// input is a row as a new record, or as one that its key names.
func (p *Plan) input(r Row, isNew bool) hubspot.Input {
	in := hubspot.Input{Properties: map[string]string{}}
	maps.Copy(in.Properties, r.Properties)
	if !isNew {
		in.ID, in.IDProperty = r.Key, p.idProperty()
	} else if p.Key != "" {
		in.Properties[p.Key] = r.Key
	}
	return in
}
