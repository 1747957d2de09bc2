package fabricsim

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"
)

// The types of item in a workspace.
const (
	warehouseType = "Warehouse"
	lakehouseType = "Lakehouse"
)

// workspace is a workspace as the REST API shows it.
type workspace struct {
	ID          string `json:"id"`
	DisplayName string `json:"displayName"`
	Type        string `json:"type"`
	CapacityID  string `json:"capacityId"`
}

// item is a Warehouse or a Lakehouse as the REST API shows it.
type item struct {
	ID          string `json:"id"`
	DisplayName string `json:"displayName"`
	Type        string `json:"type"`
	WorkspaceID string `json:"workspaceId"`
	Properties  struct {
		ConnectionString string `json:"connectionString,omitempty"`
		CollationType    string `json:"collationType,omitempty"`
	} `json:"properties"`

	refusals int // OneLake calls still to get 400, guarded by Server.mu
}

// guid derives an id from a name, so that ids are the same in every run.
func guid(name string) string { return uuid.NewSHA1(uuid.NameSpaceOID, []byte(name)).String() }

func isGUID(text string) bool { return len(text) == 36 && uuid.Validate(text) == nil }

func newItem(workspaceID, itemType, name string) *item {
	return &item{ID: guid(workspaceID + itemType + name), DisplayName: name, Type: itemType, WorkspaceID: workspaceID}
}

// populate creates the tenant's workspaces. The decoy is listed first, to
// catch a client that looks for the warehouse by its name alone.
func (s *Server) populate(collation string) error {
	s.workspaces = []workspace{
		{guid("decoy workspace"), "Archive", "Workspace", guid("capacity")},
		{s.WorkspaceID, "Revenue", "Workspace", guid("capacity")},
	}
	warehouse := func(workspaceID, name, host string) *item {
		it := newItem(workspaceID, warehouseType, name)
		it.Properties.ConnectionString, it.Properties.CollationType = host, collation
		return it
	}
	target := warehouse(s.WorkspaceID, s.Warehouse, gatewayHost)
	s.WarehouseID = target.ID
	decoy := warehouse(s.workspaces[0].ID, s.Warehouse, "decoy.datawarehouse.fabric.invalid")
	for _, it := range []*item{decoy, target, newItem(s.WorkspaceID, lakehouseType, s.Lakehouse)} {
		if err := s.addItem(it); err != nil {
			return err
		}
	}
	return nil
}

// addItem makes it visible, with its two managed folders in OneLake.
func (s *Server) addItem(it *item) error {
	for _, folder := range []string{"Files", "Tables"} {
		if err := os.MkdirAll(filepath.Join(s.lake.root, it.WorkspaceID, it.ID, folder), 0o750); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.items = append(s.items, it)
	return nil
}

// itemsWhere returns a workspace's items that match, in order of name.
func (s *Server) itemsWhere(workspaceID string, match func(*item) bool) []*item {
	s.mu.Lock()
	defer s.mu.Unlock()
	var found []*item
	for _, it := range s.items {
		if strings.EqualFold(it.WorkspaceID, workspaceID) && match(it) {
			found = append(found, it)
		}
	}
	slices.SortFunc(found, func(a, b *item) int { return cmp.Compare(a.DisplayName, b.DisplayName) })
	return found
}

func (s *Server) itemByID(workspaceID, id string) (*item, bool) {
	found := s.itemsWhere(workspaceID, func(it *item) bool { return strings.EqualFold(it.ID, id) })
	if len(found) == 0 {
		return nil, false
	}
	return found[0], true
}

func (s *Server) itemsOfType(workspaceID, itemType string) []*item {
	return s.itemsWhere(workspaceID, func(it *item) bool { return it.Type == itemType })
}
