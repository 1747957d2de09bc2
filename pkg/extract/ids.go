package extract

import (
	"github.com/hubweave/hubweave/pkg/spool"
	"github.com/hubweave/hubweave/pkg/table"
)

// idStream defines a list of ids that a reader keeps in the spool, beside its rows.
func idStream(name string) *table.Table {
	return &table.Table{ID: table.ID{Name: name}, Columns: []table.Column{{Name: "OBJECTID", Type: table.BigInt}}}
}

func (j *Job) writeID(stream *table.Table, id int64) error {
	rows, err := j.Out.Rows(stream)
	if err == nil {
		rows.Int(id).EndRow()
	}
	return err
}

// eachID visits the ids in a stream, up to the last checkpoint.
func (j *Job) eachID(stream *table.Table, visit func(int64)) error {
	parts, err := (&spool.Manifest{Folder: j.Out.Folder}).CatchUp(stream.ID)
	if err != nil {
		return err
	}
	return visitIDs(j.Out.Folder, parts, visit)
}

func visitIDs(source spool.Folder, parts []table.Part, visit func(int64)) error {
	for _, part := range parts {
		release, err := source.Fetch(&part)
		if err != nil {
			return err
		}
		ids, err := table.ReadInts(part)
		release()
		if err != nil {
			return err
		}
		for _, id := range ids {
			visit(id)
		}
	}
	return nil
}
