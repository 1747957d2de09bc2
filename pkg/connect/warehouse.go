package connect

import (
	"os"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/warehouse"
	"github.com/hubweave/hubweave/pkg/warehouse/fabric"
)

// warehouseKey is a destination's settings without its secrets, which may rotate.
type warehouseKey struct {
	fabric    config.Fabric
	duckDB    config.DuckDB
	caWritten int64 // since a new authority needs new connections
}

// Warehouse returns the named destination, or the only one if name is empty.
func (p *Pool) Warehouse(name string) (*warehouse.Warehouse, error) {
	destination, err := p.Config().Destination(name)
	if err != nil {
		return nil, err
	}
	var key warehouseKey
	if destination.Fabric != nil {
		key.fabric = *destination.Fabric
		key.fabric.ClientSecret, key.fabric.CertificatePassword = config.Secret{}, config.Secret{}
		if ca, err := os.Stat(key.fabric.CAFile); err == nil {
			key.caWritten = ca.ModTime().UnixNano()
		}
	} else {
		key.duckDB = *destination.DuckDB
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.warehouses[key] == nil {
		engine, err := p.engine(destination)
		if err != nil {
			return nil, err
		}
		p.warehouses[key] = warehouse.New(engine)
	}
	return p.warehouses[key], nil
}

func (p *Pool) engine(destination config.Destination) (warehouse.Engine, error) {
	switch {
	case destination.Fabric != nil:
		return p.fabric(destination.Name, *destination.Fabric)
	case p.options.DuckDB == nil:
		return nil, &config.Error{Path: "destinations." + destination.Name, Cause: "hubweave-worker has no DuckDB", Fix: "run this sync with hubweave"}
	}
	return p.options.DuckDB(destination.DuckDB.Path)
}

func (p *Pool) fabric(name string, settings config.Fabric) (*fabric.Engine, error) {
	latest := func() config.Fabric {
		now, err := p.Config().Destination(name)
		if f := now.Fabric; err != nil || f == nil || f.Auth != settings.Auth || f.ClientID != settings.ClientID || f.TenantID != settings.TenantID {
			return settings // a new secret would be another sign-in's
		}
		return *now.Fabric
	}
	return fabric.New(fabric.Options{
		Auth:             settings.Auth,
		TenantID:         settings.TenantID,
		ClientID:         settings.ClientID,
		Server:           settings.Server,
		Warehouse:        settings.Warehouse,
		WorkspaceID:      settings.WorkspaceID,
		StagingLakehouse: settings.StagingLakehouse,
		Load:             settings.Load,
		CAFile:           settings.CAFile,
		Endpoints:        fabric.Endpoints(settings.Endpoints),
		TokenFile:        settings.TokenFile,
		ClientSecret:     func() (string, error) { return latest().ClientSecret.Reveal(), nil },
		Certificate: func() (file, password string) {
			now := latest()
			return now.CertificateFile, now.CertificatePassword.Reveal()
		},
	})
}
