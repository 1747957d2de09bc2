package spool

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/hubweave/hubweave/pkg/table"
)

// Checkpoint is one entry of a source's manifest: the parts finished since the
// entry before, and the place from which reading goes on.
//
// Entries are numbered, and each number can be written once. So a reader that
// was given up for dead cannot add rows beside the one that replaced it.
type Checkpoint struct {
	Progress
	// Parts holds the new parts, by table.
	Parts map[string][]table.Part `json:"parts,omitempty"`
	// Columns holds the columns so far of each table that learns them from the data.
	Columns map[string][]table.Column `json:"columns,omitempty"`
	// Failed says, by table, why it cannot be completed.
	Failed map[string]string `json:"failed,omitempty"`
	// LeftOut says, by id, why a part of the source is not read.
	LeftOut map[string]string `json:"left_out,omitempty"`
	// Cursor belongs to the source's reader.
	Cursor jsontext.Value `json:"cursor,omitzero"`
}

// Progress is how far a source has come, over all attempts.
type Progress struct {
	Records int64 `json:"records"`
	// Total is how many records are expected, or zero if that is not known.
	Total    int64 `json:"total,omitzero"`
	Requests int64 `json:"requests"`
	Done     bool  `json:"done,omitzero"`
}

// NearlyDone reports whether few records, if any, are still to come.
func (p Progress) NearlyDone() bool { return p.Done || p.Total > 0 && p.Records >= p.Total }

// Manifest follows a source's checkpoints while they are being written.
type Manifest struct {
	Folder Folder
	// Position counts the checkpoints read so far.
	Position int
	// Last is the newest checkpoint read.
	Last Checkpoint

	missed, searched time.Time // when the next checkpoint was last found wanting, and a later one looked for
}

const (
	// remoteLookEvery spaces the looks for a checkpoint where each is a request.
	remoteLookEvery = 250 * time.Millisecond
	searchEvery     = 10 * time.Second
)

// Follow returns the manifest in a source's folder, with its first position
// checkpoints behind it.
func Follow(source Folder, position int) (*Manifest, error) {
	m := &Manifest{Folder: source, Position: position}
	if position == 0 {
		return m, nil
	}
	var err error
	m.Last, err = Get[Checkpoint](source, checkpointName(position))
	return m, err
}

func checkpointName(position int) string { return fmt.Sprintf("%06d.json", position) }

// Next moves to the next checkpoint, if there is one yet. One that has gone is ErrMissing.
func (m *Manifest) Next() (bool, error) {
	if m.Last.Done || m.Folder.store.remote() && time.Since(m.missed) < remoteLookEvery {
		return false, nil
	}
	newest := 0
	if m.searched = cmp.Or(m.searched, time.Now()); time.Since(m.searched) > searchEvery {
		var err error
		if newest, err = newestPosition(m.Folder); err != nil {
			return false, err
		}
		m.searched = time.Now()
	}
	next, err := Get[Checkpoint](m.Folder, checkpointName(m.Position+1))
	if errors.Is(err, ErrMissing) && newest <= m.Position {
		m.missed = time.Now()
		return false, nil
	}
	if err != nil {
		return false, err
	}
	m.Position, m.Last, m.searched = m.Position+1, next, time.Now()
	return true, nil
}

// Parts returns a table's parts in the last checkpoint read. Folder.Fetch makes one readable.
func (m *Manifest) Parts(id table.ID) []table.Part { return m.Last.Parts[id.String()] }

// CatchUp moves to the newest checkpoint, and returns a table's parts on the way.
func (m *Manifest) CatchUp(id table.ID) ([]table.Part, error) {
	var parts []table.Part
	for {
		if more, err := m.Next(); !more {
			return parts, err
		}
		parts = append(parts, m.Parts(id)...)
	}
}

// Latest returns the manifest in a source's folder at its newest checkpoint.
func Latest(source Folder) (*Manifest, error) {
	position, err := newestPosition(source)
	if err != nil {
		return nil, err
	}
	return Follow(source, position)
}

func newestPosition(source Folder) (position int, err error) {
	names, err := source.List()
	for _, name := range names {
		var n int
		if _, err := fmt.Sscanf(name, "%d.json", &n); err == nil {
			position = max(position, n)
		}
	}
	return position, err
}
