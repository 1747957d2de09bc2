//go:build linux

package main

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
)

// compared holds, by table, the columns that are compared with HubSpot.
var compared = map[string]string{
	"OBJECT_WITH_OBJECT_PROPERTIES": "OBJECTID, UPDATEDAT",
	"OBJECT_PROPERTIES":             "OBJECTID, NAME, VALUE",
	"OBJECT_PROPERTIES_HISTORY":     "OBJECTID, NAME, UPDATEDAT, COALESCE(VALUE, '')",
	"ASSOCIATIONS":                  "FROMOBJECTID, TOOBJECTID, ASSOCIATIONTYPEID",
}

// snapshot holds a digest of each table's rows.
type snapshot map[string]string

// absent is the digest of a table that does not exist.
const absent = ""

func digest(rows [][]any) string {
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = fmt.Sprintln(row...)
	}
	slices.Sort(lines)
	return fmt.Sprintf("%d rows, %.6x", len(rows), sha256.Sum256([]byte(strings.Join(lines, ""))))
}

// truth is what a sync of one type, and of its links to contacts, should publish now.
func (c *cluster) truth(kind string) snapshot {
	var records, values, revisions, links [][]any
	for r := range c.hub.Records(kind) {
		records = append(records, []any{r.ID, r.UpdatedAt.UTC()})
		for name, value := range r.Values {
			values = append(values, []any{r.ID, name, value})
		}
		for name, history := range r.History {
			for _, revision := range history {
				revisions = append(revisions, []any{r.ID, name, revision.Timestamp.UTC(), revision.Value})
			}
		}
	}
	for link := range c.hub.Links(kind, "contacts") {
		for _, t := range link.Types {
			links = append(links, []any{link.FromID, link.ToID, t.TypeID})
		}
	}
	return snapshot{"OBJECT_WITH_OBJECT_PROPERTIES": digest(records), "OBJECT_PROPERTIES": digest(values),
		"OBJECT_PROPERTIES_HISTORY": digest(revisions), "ASSOCIATIONS": digest(links)}
}

// published is what a reader of a sync's tables sees.
func (c *cluster) published(sync string) (snapshot, error) {
	seen := snapshot{}
	for name, columns := range compared {
		rows, err := c.fabric.Query(c.Context(), fmt.Sprintf("SELECT %s FROM hubspot_data_out_%s.%s", columns, sync, name))
		switch {
		case err == nil:
			seen[name] = digest(rows)
		case strings.Contains(err.Error(), "Invalid object name"):
			seen[name] = absent
		default:
			return nil, err
		}
	}
	return seen, nil
}

func (c *cluster) requireEqual(sync, kind string) {
	c.Helper()
	seen, err := c.published(sync)
	require.NoError(c, err)
	require.Equal(c, c.truth(kind), seen)
}
