package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// aliasBomb is a small file that stands for 25 million property names.
func aliasBomb() string {
	var text strings.Builder
	text.WriteString(head + "  crm:\n    objects: &many [" + strings.Repeat("a,", 5000) + "]\n    properties:\n")
	for i := range 5000 {
		fmt.Fprintf(&text, "      p%d: *many\n", i)
	}
	return text.String()
}

// faults maps a part of the expected message to a file.
var faults = map[string]string{
	`:5: syncs.crm.objcts: unknown key; did you mean "objects"?`:         head + "  crm: {objcts: deals}",
	`:2: hubspot.limits.per10s: unknown key; did you mean "per_10s"?`:    "hubspot:\n  limits: {per10s: 1}",
	":1: hubspot: unknown key; put a space after each colon":             "hubspot: {token:" + token + "}",
	":2: hubspot: expected keys with values":                             "\nhubspot:\n  token:" + token,
	":6: syncs.crm: the key is also on line 5":                           head + "  crm: {objects: a}\n  CRM: {objects: b}",
	":2: the line is indented with a tab":                                "hubspot:\n\ttoken: " + token,
	":2: not valid YAML":                                                 "hubspot:\n  token: \"" + token + "\n",
	":2: YAML reads a value that starts with *":                          "hubspot:\n  token: *" + token,
	":2: hubspot.token: YAML reads a value that starts with !":           "hubspot:\n  token: !" + token,
	":1: a variable inside [ ] or { } is not quoted":                     "hubspot: {token: ${A}}",
	":2: hubspot.token: a variable is not written as ${NAME}":            "hubspot:\n  token: ${" + token + "}",
	":1: hubspot.token_file: token is set too":                           "hubspot: {token: a, token_file: b}",
	`:1: hubspot.base_url: "http://example.com" is not valid; use https`: "hubspot: {base_url: 'http://example.com'}",
	"the value is not valid; use a URL without a user":                   "hubspot: {base_url: 'https://u:hunter2@a.b'}",
	`daily_share: "80" is not valid`:                                     "hubspot: {limits: {daily_share: 80}}",
	":2: a second YAML document":                                         "name: a\n---\nname: b",
	": the file is empty":                                                "# nothing\n",
	":2: the line is not UTF-8":                                          "name: a\n# caf\xe9\n",
	":2: the line has a non-breaking space":                              "hubspot:\n\u00a0\u00a0token: " + token,
	":2: hubspot.token: the value is in curly quotes":                    "hubspot:\n  token: “" + token + "”",
	"larger than the limit of 1 MB":                                      strings.Repeat("#", maxFileSize+1),
	"aliases or variables expand to too much text":                       aliasBomb(),
	"<< merges are circular":                                             "hubspot: &a {<<: *a}",
	"destinations.d: a destination is of exactly one kind":               "destinations: {d: }",
	"destinations.d.fabric.tenant_id: a value is required":               "destinations: {d: {fabric: {server: s}}}",
	":5: syncs.crm: the sync selects nothing":                            head + "  crm: {objects: []}",
	":5: syncs.my-crm: not a valid sync name":                            head + "  my-crm: {objects: a}",
	":5: syncs.crm.objects: TEST_UNSET is not set":                       head + "  crm: {objects: '${TEST_UNSET}'}",
	`:8: syncs.crm.associations: "deals" is not valid`:                   head + "  crm:\n    associations:\n    - a:b\n    - deals",
	"syncs.crm.properties.a: the list of properties is empty":            head + "  crm: {objects: a, properties: {a: []}}",
	`"lokal" is not a destination; name one of: local`:                   head + "  crm: {objects: a, destination: lokal}",
	`syncs.crm.time_zone: "Local" is not valid`:                          head + "  crm: {objects: a, time_zone: Local}",
	`syncs.crm.start: "01/02/2027" is not valid`:                         head + "  crm: {objects: a, start: 01/02/2027}",
	`:6: syncs.b: the sync "a" writes to the same schema`:                head + "  a: {objects: a}\n  b: {objects: b, schema: HUBSPOT_DATA_OUT_A}",
	`:3: syncs.b: the sync "a" writes to the same schema`: "destinations: {x: {duckdb: {path: f}}, y: {duckdb: {path: ./f}}}\n" +
		"syncs: {a: {destination: x, objects: a, schema: s},\n  b: {destination: y, objects: a, schema: s}}",
}

func TestFaults(t *testing.T) {
	dir := t.TempDir()
	for want, text := range faults {
		t.Run(want, func(t *testing.T) {
			_, err := Load(write(t, dir, FileName, text))
			require.ErrorAs(t, err, new(*Error))
			require.ErrorContains(t, err, want)
			require.NotContains(t, err.Error(), "hunter2")
		})
	}
}
