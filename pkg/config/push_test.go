package config

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func decodePushText(t *testing.T, settings string) (*Config, error) {
	return decode("destinations: {local: {duckdb: {path: a.duckdb}}}\nsyncs: {crm: {objects: deals}}\npushes:\n  p: {object: contacts, "+settings+"}", "", t.TempDir())
}

func TestPush(t *testing.T) {
	c, err := decodePushText(t, `from: {query: SELECT 1}, operation: Update, fields: {HS_OBJECT_ID: Id, score: {column: S, clear: yes}},
    associations: {companies: [CO, {column: VAT, key: vat, label: Billing}]}`)
	require.NoError(t, err)
	p := c.Pushes[0]
	require.Equal(t, []any{"local", Update, RecordID, true, 100}, []any{p.Destination, p.Operation, p.Key, p.Manual, p.BatchSize})
	require.Equal(t, []Field{{RecordID, "Id", false}, {"score", "S", true}}, p.Fields)
	require.Equal(t, []Link{{"companies", "CO", RecordID, ""}, {"companies", "VAT", "vat", "Billing"}}, p.Associations)
}

func TestUnsafePushesAreRefused(t *testing.T) {
	for settings, message := range map[string]string{
		"frequency: daily":                    "would add the same rows on every run",
		"operation: delete, frequency: daily": "max_deletes: a scheduled delete needs a limit",
		"operation: upsert":                   "found by a unique property",
		"fields: {city: {clear: true}}":       "only an update or an upsert can clear",
		"operation: upsert, key: email, fields: {email: {clear: true}}": "never its key",
		"associations: {companies: {column: C, clear: true}}":           "unknown key",
		"rejects: a.csv":  "this is the file that is pushed",
		"batch_size: 101": "at most 100",
	} {
		_, err := decodePushText(t, "from: {file: a.csv}, "+settings)
		require.ErrorContains(t, err, message, settings)
	}
}
