package plan

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hubweave/hubweave/pkg/extract"
	"github.com/hubweave/hubweave/pkg/layout"
	"github.com/hubweave/hubweave/pkg/report"
	"github.com/hubweave/hubweave/pkg/spool"
	"github.com/hubweave/hubweave/pkg/table"
	"github.com/hubweave/hubweave/pkg/warehouse"
)

// Read joins a source to the tables that it feeds, and runs one job of reading it.
func (p *Plan) Read(ctx context.Context, source Source, job *extract.Job, run spool.Folder) error {
	at := job.Out.Last
	if source.Vanished {
		records, err := spool.Latest(run.In(source.Follows))
		if err != nil {
			return err
		}
		at = records.Last
	}
	columns := func(id table.ID) []table.Column { return p.definition(id, at).Columns }
	l := p.layout(columns)
	switch {
	case source.Events != nil:
		return source.Events.Read(ctx, job, layout.Sink(job.Out, l.Events(*source.Events)))
	case source.Lookup != nil:
		return source.Lookup.Read(ctx, job, layout.Sink(job.Out, l.Items(*source.Lookup)))
	case source.Pair != nil:
		pair := *source.Pair
		if job.Out.Position == 0 {
			define := layout.Sink(job.Out, l.LinkTypes(pair))
			for i := range pair.Types {
				if err := define(&pair.Types[i]); err != nil {
					return err
				}
			}
		}
		return pair.Read(ctx, job, run.In(source.Follows), layout.Sink(job.Out, l.Links(pair)))
	}
	emit := layout.Sink(job.Out, p.recordFeeds(source, columns))
	if source.Objects.Since == 0 && !source.Vanished {
		return source.Objects.Read(ctx, job, emit)
	}
	known, err := spool.Get[extract.Known](run.In(source.Key), knownFile)
	if err != nil {
		return err
	}
	if source.Vanished {
		return source.Objects.ReadVanished(ctx, job, run.In(source.Follows), known.Live, emit)
	}
	return source.Objects.ReadChanges(ctx, job, known, emit)
}

// definition returns a table with the columns that it had at a checkpoint of its source.
func (p *Plan) definition(id table.ID, at spool.Checkpoint) table.Table {
	definition := p.Table(id).Definition
	if columns, ok := at.Columns[id.String()]; ok {
		definition.Columns = columns
	}
	return definition
}

// Target returns a table as it is to be published. For one that Widens, that is
// known once its source has been read.
func (p *Plan) Target(id table.ID, run spool.Folder) (warehouse.Target, error) {
	t := p.Table(id)
	target := warehouse.Target{Table: t.Definition, Baseline: t.Baseline, KeepObject: p.PublishRows, Merge: t.Merge}
	if !t.Widens {
		return target, nil
	}
	manifest, err := spool.Latest(run.In(t.Sources[0]))
	if err != nil {
		return target, err
	}
	target.Table = p.definition(id, manifest.Last)
	return target, nil
}

// Progress returns how far each of the plan's Sources has come.
func (p *Plan) Progress(run spool.Folder) ([]spool.Progress, error) {
	progress := make([]spool.Progress, len(p.Sources))
	for i, source := range p.Sources {
		manifest, err := spool.Latest(run.In(source.Key))
		if err != nil {
			return nil, err
		}
		progress[i] = manifest.Last.Progress
	}
	return progress, nil
}

// Tally adds to a run's report what only the plan and the sources know.
func (p *Plan) Tally(run spool.Folder, r *report.Run) {
	r.Requests, r.LeftOut, r.LastFull = p.Requests, p.LeftOut, p.LastFull()
	r.Incremental = r.LastFull.Before(p.Started)
	for _, source := range p.Sources {
		if manifest, err := spool.Latest(run.In(source.Key)); err == nil { // a count is no reason to fail a run
			r.Requests += manifest.Last.Requests
			for _, id := range slices.Sorted(maps.Keys(manifest.Last.LeftOut)) {
				r.LeftOut = append(r.LeftOut, report.LeftOut{Source: source.Label + ":" + id, Reason: manifest.Last.LeftOut[id]})
			}
		}
	}
	for _, t := range p.Tables {
		if final, err := p.Target(t.Definition.ID, run); err == nil && t.Widens && p.Source(t.Sources[0]).Objects != nil {
			r.LeftOut = append(r.LeftOut, withoutColumn(final.Table, p.Source(t.Sources[0]))...)
		}
		if t.Inputs == nil {
			continue
		}
		if model, raw, err := p.model(t.Definition.ID, run); err == nil {
			for _, column := range model.LeftOut(raw) {
				r.LeftOut = append(r.LeftOut, report.LeftOut{Source: column + " in " + model.Name, Reason: tableIsFull})
			}
		}
	}
}

const tableIsFull = "the table has 1,024 columns; choose among them with `properties`"

// withoutColumn names the properties that a table had no room for.
func withoutColumn(t table.Table, source Source) (leftOut []report.LeftOut) {
	names := slices.Clone(source.Objects.Properties)
	for _, c := range t.Columns {
		if property, ok := layout.PropertyOf(c); ok {
			names = slices.DeleteFunc(names, func(name string) bool { return name == property })
		}
	}
	if len(names) == 0 {
		return nil
	}
	reason := "they have no values, and the table cannot have a column for every property"
	if len(t.Columns) == table.MaxColumns {
		reason = tableIsFull
	}
	return []report.LeftOut{{Source: fmt.Sprintf("%d properties in %s (%s)", len(names), t.ID, strings.Join(names, ", ")), Reason: reason}}
}
