// Package scaffold writes a first hubweave.yaml, and its secrets into .env.
package scaffold

import (
	_ "embed"
	"regexp"
	"strconv"
	"strings"
	"text/template"

	"github.com/hubweave/hubweave/pkg/config"
)

// The variables that hold the secrets.
const (
	TokenVariable        = "HUBSPOT_TOKEN"
	ClientSecretVariable = "FABRIC_CLIENT_SECRET"
)

// Draft is a configuration that has not been written yet.
type Draft struct {
	// File is where it is to go.
	File    string
	Token   config.Secret
	BaseURL string
	// Fabric is nil for DuckDB. Its CAFile has to be absolute.
	Fabric     *config.Fabric
	DirectLake bool
	Selection
	Frequency string
}

// Selection holds the names of the sources to sync.
type Selection struct {
	Objects, Associations, Events, Lookups []string
}

// Empty reports whether nothing is selected.
func (s Selection) Empty() bool {
	return len(s.Objects)+len(s.Associations)+len(s.Events)+len(s.Lookups) == 0
}

// Secrets returns the draft's secrets by variable.
func (d Draft) Secrets() map[string]config.Secret {
	secrets := map[string]config.Secret{TokenVariable: d.Token}
	if d.Fabric != nil {
		secrets[ClientSecretVariable] = d.Fabric.ClientSecret
	}
	return secrets
}

//go:embed hubweave.yaml.tmpl
var layoutText string

var layout = template.Must(template.New(config.FileName).Funcs(template.FuncMap{"text": scalar, "list": list}).Parse(layoutText))

var plain = regexp.MustCompile(`^\w[\w.-]*$`)

// scalar writes text so that neither YAML nor the expansion of variables reads anything into it.
func scalar(text string) string {
	if plain.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(strings.ReplaceAll(text, "${", "$${"))
}

func list(names []string) string {
	items := make([]string, len(names))
	for i, name := range names {
		items[i] = scalar(name)
	}
	return "[" + strings.Join(items, ", ") + "]"
}
