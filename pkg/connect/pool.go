// Package connect turns the configuration into live connections, and keeps
// them for as long as their settings stay the same.
package connect

import (
	"errors"
	"sync"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/hubspot"
	"github.com/hubweave/hubweave/pkg/push"
	"github.com/hubweave/hubweave/pkg/spool"
	"github.com/hubweave/hubweave/pkg/warehouse"
)

// Options configure a Pool.
type Options struct {
	// DuckDB opens a DuckDB file. It is nil in a build without cgo.
	DuckDB func(path string) (warehouse.Engine, error)
	// ReadFile reads a file to be pushed. It needs DuckDB too.
	ReadFile push.FileReader
	// HubSpot holds the client's options that the configuration does not set.
	HubSpot hubspot.Options
}

// Pool is a process's connections. It reads the configuration again on every
// use, so that edits and new secrets take effect. It is safe for concurrent use.
type Pool struct {
	// Meter counts the process's requests to HubSpot.
	Meter hubspot.Meter

	options Options
	source  *config.Source
	spool   spool.Folder

	mu         sync.Mutex
	accounts   map[accountKey]*Account
	warehouses map[warehouseKey]*warehouse.Warehouse
}

// NewPool connects to nothing yet.
func NewPool(settings *config.Config, options Options) *Pool {
	p := &Pool{
		options:    options,
		source:     config.NewSource(settings),
		accounts:   map[accountKey]*Account{},
		warehouses: map[warehouseKey]*warehouse.Warehouse{},
	}
	p.options.HubSpot.Meter = &p.Meter
	p.spool = p.openSpool(settings.Spool)
	return p
}

// Config returns the latest valid configuration.
func (p *Pool) Config() *config.Config { return p.source.Current() }

// ConfigError says why the last call of Config could not take up the file, or is nil.
func (p *Pool) ConfigError() error { return p.source.Err() }

// Spool returns the spool, which stays where it was when the process started.
func (p *Pool) Spool() spool.Folder { return p.spool }

// Close closes every connection.
func (p *Pool) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, account := range p.accounts {
		account.Close()
	}
	err := p.spool.Close()
	for _, w := range p.warehouses {
		err = errors.Join(err, w.Close())
	}
	return err
}
