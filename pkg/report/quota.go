package report

import (
	"errors"
	"io/fs"
	"time"

	"github.com/hubweave/hubweave/pkg/spool"
)

// Quota is the account's daily calls, as HubSpot last told of them.
type Quota struct {
	Daily int       `json:"daily"`
	Left  int       `json:"left"`
	At    time.Time `json:"at"`
}

const quotaFile = "quota.json"

// Save stores the quota.
func (q Quota) Save(root spool.Folder) error { return spool.Put(root.State(), quotaFile, q) }

// LastQuota is zero if HubSpot has never told of it, as it does not to an OAuth app.
func LastQuota(root spool.Folder) (Quota, error) {
	return orZero(spool.Get[Quota](root.State(), quotaFile))
}

func orZero[T any](document T, err error) (T, error) {
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return document, err
}
