package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/sim/fabricsim"
	"github.com/hubweave/hubweave/pkg/sim/hubspotsim"
)

// rig is a folder with a configuration, and the simulators that it points at.
type rig struct {
	options
	account hubspotsim.Options
	dir     string
	hub     *hubspotsim.Running
	fabric  *fabricsim.Server
}

// measure runs one sync, prints its figures and returns its wall time.
func (o options) measure(ctx context.Context, account hubspotsim.Options) (wall time.Duration, err error) {
	err = o.withRig(account, o.selectAll(account), func(r *rig) error {
		cost, err := r.sync(ctx)
		if err != nil {
			return err
		}
		wall = cost.wall
		r.print(cost, floor(account, o.history))
		return r.check(ctx)
	})
	return wall, err
}

// withRig starts the simulators, and writes a configuration whose sync has the given settings.
func (o options) withRig(account hubspotsim.Options, settings string, use func(*rig) error) (err error) {
	r := &rig{options: o, account: account}
	if r.dir, err = os.MkdirTemp("", "hubweave-bench"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(r.dir)) }()
	if r.hub, err = hubspotsim.Start(account); err != nil {
		return err
	}
	defer r.hub.Close()
	if o.destination == "fabric" {
		if r.fabric, err = fabricsim.Start(fabricsim.Options{Dir: filepath.Join(r.dir, "fabric")}); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, r.fabric.Close()) }()
	}
	if err := os.WriteFile(r.file(), []byte(r.configuration(settings)), 0o600); err != nil {
		return err
	}
	return use(r)
}

func (r *rig) file() string { return filepath.Join(r.dir, config.FileName) }

// selectAll selects the whole account, and leaves every other setting at its default.
func (o options) selectAll(account hubspotsim.Options) string {
	var objects, pairs, events []string
	for _, t := range account.Types {
		objects = append(objects, cmp.Or(t.ID, t.Name))
	}
	for _, pair := range account.Pairs {
		pairs = append(pairs, fmt.Sprintf(`"%s:%s"`, pair.From, pair.To))
	}
	for _, e := range account.Events {
		events = append(events, e.Name)
	}
	return fmt.Sprintf("layouts: [%s], history: %t, objects: [%s], associations: [%s], events: [%s]",
		o.layouts, o.history, strings.Join(objects, ", "), strings.Join(pairs, ", "), strings.Join(events, ", "))
}

func (r *rig) configuration(settings string) string {
	destination := "duckdb: {path: bench.duckdb}"
	if f := r.fabric; f != nil {
		destination = fmt.Sprintf("fabric: {tenant_id: %q, client_id: %q, client_secret: %q, server: %q, warehouse: %q, ca_file: %q, endpoints: {login: %q, api: %q, onelake: %q}}",
			f.TenantID, f.ClientID, f.ClientSecret, f.Addr, f.Warehouse, f.CAFile, f.Endpoints.Login, f.Endpoints.API, f.Endpoints.OneLake)
	}
	return fmt.Sprintf("hubspot: {token: %q, base_url: %q}\ndestinations: {bench: {%s}}\nsyncs: {bench: {%s}}\n",
		r.hub.Token(), r.hub.URL, destination, settings)
}

func (r *rig) print(cost cost, floor time.Duration) {
	if r.unlimited {
		line("wall", "%.1f s", cost.wall.Seconds())
	} else {
		line("wall", "%.1f s, %.2f × the floor of %.0f s", cost.wall.Seconds(), cost.wall.Seconds()/floor.Seconds(), floor.Seconds())
	}
	stats := r.hub.Stats()
	line("requests", "%d, of which %d drew a 429 %v", stats.Requests, stats.ByStatus[http.StatusTooManyRequests], stats.ByFamily)
	line("CPU", "%.1f s", cost.cpu.Seconds())
	line("memory", "%d MB at its peak", cost.peakBytes>>20)
	if cost.events > 0 {
		line("history", "%d events in the longest workflow", cost.events)
	}
	if r.fabric != nil {
		line("emulator", "%.1f s in SQL, over all connections", r.fabric.SQLTime().Seconds())
	}
}
