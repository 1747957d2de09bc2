package fabric

import (
	"context"
	"encoding/base32"
	"encoding/binary"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/hubweave/hubweave/pkg/warehouse"
)

// site is where one warehouse's uploads go. COPY INTO reads only paths that
// give the workspace and the Lakehouse by id.
type site struct {
	workspace, warehouse string
	lakehouse            string // empty if there is none yet
	found                time.Time
}

func (s site) folder(name string) string {
	return path.Join(s.workspace, s.lakehouse, "Files", "hubweave", s.warehouse, name)
}

// locator finds the site through the REST API, anew for every run. Those calls
// have a second purpose: the warehouse can read OneLake as a service principal
// only for 30 days after that principal has made one.
type locator struct {
	api                   *api
	host, name, lakehouse string
	configured            string // the workspace, if the user has named it

	lock      *semaphore.Weighted
	workspace string          // where the warehouse was last seen
	sites     map[string]site // by run
}

func newLocator(api *api, host string, o Options) *locator {
	return &locator{api: api, host: host, name: o.Warehouse, lakehouse: o.StagingLakehouse, configured: o.WorkspaceID,
		lock: semaphore.NewWeighted(1), workspace: workspaceOf(host), sites: map[string]site{}}
}

// forRun returns a site that has a Lakehouse.
func (l *locator) forRun(ctx context.Context, runID string) (site, error) {
	if err := l.lock.Acquire(ctx, 1); err != nil {
		return site{}, err
	}
	defer l.lock.Release(1)
	maps.DeleteFunc(l.sites, func(_ string, s site) bool { return time.Since(s.found) > time.Hour })
	if s, ok := l.sites[runID]; ok {
		return s, nil
	}
	s, err := l.find(ctx)
	if err == nil && s.lakehouse == "" {
		s.lakehouse, err = l.create(ctx, s.workspace)
	}
	if err == nil {
		l.sites[runID] = s
	}
	return s, err
}

// existing returns the site as it is now, and creates nothing.
func (l *locator) existing(ctx context.Context) (site, error) {
	if err := l.lock.Acquire(ctx, 1); err != nil {
		return site{}, err
	}
	defer l.lock.Release(1)
	return l.find(ctx)
}

// forget makes the run's next use of its site ask the API again.
func (l *locator) forget(ctx context.Context, runID string) {
	if l.lock.Acquire(ctx, 1) == nil {
		delete(l.sites, runID)
		l.lock.Release(1)
	}
}

func (l *locator) find(ctx context.Context) (site, error) {
	s, err := l.findWarehouse(ctx)
	if err != nil {
		return s, err
	}
	l.workspace, s.found = s.workspace, time.Now()
	lakehouses, err := l.api.lakehouses(ctx, s.workspace)
	s.lakehouse = named(lakehouses, l.lakehouse).ID
	return s, err
}

func (l *locator) findWarehouse(ctx context.Context) (site, error) {
	if l.configured != "" {
		s, err := l.inWorkspace(ctx, l.configured)
		if outOfReach(err) {
			err = warehouse.Refuse("%v; also check `workspace_id`", err)
		}
		return s, err
	}
	if l.workspace != "" { // only a guess, so the scan has the last word on one that is out of reach
		if s, err := l.inWorkspace(ctx, l.workspace); !outOfReach(err) {
			return s, err
		}
	}
	workspaces, err := l.api.workspaces(ctx)
	if err != nil {
		return site{}, err
	}
	for _, workspace := range workspaces {
		warehouses, err := l.api.warehouses(ctx, workspace.ID)
		if err != nil && !outOfReach(err) {
			return site{}, err
		}
		if slices.ContainsFunc(warehouses, l.onServer) {
			return l.among(ctx, workspace.ID, warehouses)
		}
	}
	return site{}, warehouse.Refuse("none of the %d workspaces that the service principal can see has a warehouse at %s; check `server` and %s, or set `workspace_id`",
		len(workspaces), l.host, giveRole)
}

func outOfReach(err error) bool {
	return answered(err, http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound)
}

func (l *locator) onServer(w item) bool {
	server, err := parseServer(w.Properties.Host)
	return err == nil && server.host == l.host
}

func (l *locator) inWorkspace(ctx context.Context, workspace string) (site, error) {
	warehouses, err := l.api.warehouses(ctx, workspace)
	if err != nil {
		return site{}, err
	}
	return l.among(ctx, workspace, warehouses)
}

// among picks the warehouse out of those of its workspace.
func (l *locator) among(ctx context.Context, workspace string, warehouses []item) (site, error) {
	if w := named(warehouses, l.name); w.ID != "" {
		return site{workspace: workspace, warehouse: w.ID}, nil
	}
	lakehouses, err := l.api.lakehouses(ctx, workspace)
	if err != nil {
		return site{}, err
	}
	if named(lakehouses, l.name).ID != "" {
		return site{}, refuse(errLakehouse, "%q is a Lakehouse, whose SQL endpoint cannot be written to; name a Warehouse in `warehouse`", l.name)
	}
	names := make([]string, len(warehouses))
	for i, w := range warehouses {
		names[i] = w.Name
	}
	return site{}, refuse(errEveryPath, "workspace %s has no warehouse named %q; set `warehouse` to one of %q", workspace, l.name, names)
}

func (l *locator) create(ctx context.Context, workspace string) (id string, err error) {
	if err := l.api.createLakehouse(ctx, workspace, l.lakehouse); err != nil {
		return "", err
	}
	err = warehouse.Retry(ctx, func() error { // someone else's may still be on its way
		lakehouses, err := l.api.lakehouses(ctx, workspace)
		if id = named(lakehouses, l.lakehouse).ID; err != nil || id != "" {
			return err
		}
		return &warehouse.Fault{Retries: patient, Message: fmt.Sprintf("the name %s is taken, but not by a Lakehouse; set another `staging_lakehouse`", l.lakehouse)}
	})
	return id, err
}

// named returns the zero item if none has the name.
func named(items []item, name string) item {
	for _, it := range items {
		if strings.EqualFold(it.Name, name) {
			return it
		}
	}
	return item{}
}

// workspaceOf reads the workspace's id out of a host name, or returns "". The
// first label is <tenant>-<workspace>, each a GUID in base32 with its first
// three fields little-endian. Microsoft does not document this.
func workspaceOf(host string) string {
	label, _, _ := strings.Cut(host, ".")
	halves := strings.Split(label, "-")
	if len(halves) < 2 {
		return ""
	}
	id, err := base32.StdEncoding.WithPadding(base32.NoPadding).DecodeString(strings.ToUpper(halves[1]))
	if err != nil || len(id) != 16 {
		return ""
	}
	order := binary.LittleEndian
	return fmt.Sprintf("%08x-%04x-%04x-%x-%x", order.Uint32(id), order.Uint16(id[4:]), order.Uint16(id[6:]), id[8:10], id[10:])
}
