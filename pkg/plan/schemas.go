package plan

import (
	"strconv"
	"time"

	"github.com/hubweave/hubweave/pkg/spool"
)

// Schemas keeps an account's definitions of properties and associations between runs.
type Schemas struct {
	Spool spool.Folder
	// Refresh is how long they are used before they are read again.
	Refresh time.Duration
}

type remembered[T any] struct {
	At    time.Time `json:"at"`
	Value T         `json:"value"`
}

// recall returns the definitions that are kept under a key, if they are young
// enough and suffice, and otherwise reads and keeps them.
func recall[T any](p *planner, key string, suffice func(T) bool, read func() (T, error)) (T, error) {
	if p.Schemas == nil {
		return read()
	}
	folder, name := p.Schemas.Spool.State().In("schemas", strconv.FormatInt(p.plan.Run.Account, 10)), key+".json"
	if p.Schemas.Refresh == 0 || p.Full {
		_ = folder.Remove(name) // it would be out of date if the setting changed again
		return read()
	}
	if kept, err := spool.Get[remembered[T]](folder, name); err == nil && time.Since(kept.At) < p.Schemas.Refresh && suffice(kept.Value) {
		return kept.Value, nil
	}
	value, err := read()
	if err != nil {
		return value, err
	}
	return value, spool.Put(folder, name, remembered[T]{time.Now(), value})
}
