package scaffold

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/config"
)

func newDraft(t *testing.T, text string) Draft {
	t.Setenv(TokenVariable, "")
	t.Setenv(ClientSecretVariable, "")
	return Draft{File: filepath.Join(t.TempDir(), config.FileName), Token: config.NewSecret(text), Frequency: "0 2 * * *",
		Selection: Selection{Objects: []string{"null", "${x}", "2-1"}, Associations: []string{"a:b"}},
		Fabric:    &config.Fabric{TenantID: text, ClientID: text, ClientSecret: config.NewSecret(text), Server: "localhost:1", Warehouse: text}}
}

func TestTextStaysText(t *testing.T) {
	for _, text := range []string{"plain", "null", "~", "0x10", "*a", "a: b", "[a", "a #b", "#a", "$HOME", "${HOME}", "$${HOME}", "${", "a$",
		"it's", "'a'", `"a"`, `'$HOME" #b`, `a'b"`, `a\nb`, `it's\n`, `a\`, `a #b\`, "`id`'", "{{.Token}}", "“Größe”\u00a0🙂"} {
		t.Run(text, func(t *testing.T) {
			d := newDraft(t, text)
			require.NoError(t, d.Write(false))
			settings, err := config.Load(d.File)
			require.NoError(t, err)
			account, err := settings.HubSpot()
			require.NoError(t, err)
			require.Equal(t, text, account.Token.Reveal())
			destination, err := settings.Destination("")
			require.NoError(t, err)
			require.Equal(t, d.Fabric, destination.Fabric)
			require.Equal(t, d.Objects, settings.Syncs[0].Objects)
		})
	}
}

func TestWhatWouldChangeIsNotWritten(t *testing.T) {
	for _, text := range []string{`"hush\`, `'hush'"`, "hush\nOTHER=1", "hush\nOTHER=1\\", "hush\xff"} {
		d := newDraft(t, text)
		err := d.Write(false)
		require.ErrorAs(t, err, new(*config.Error), "%q", text)
		require.NotContains(t, err.Error(), "hush")
		left, err := os.ReadDir(filepath.Dir(d.File))
		require.NoError(t, err)
		require.Empty(t, left)
	}
}

func TestEnvKeepsItsOtherLines(t *testing.T) {
	for before, after := range map[string]string{
		"# mine\r\nexport HUBSPOT_TOKEN=old\nOTHER=$x": "# mine\r\nexport HUBSPOT_TOKEN='new'\nOTHER=$x\nFABRIC_CLIENT_SECRET='new'\n",
		"HUBSPOT_TOKEN=new # same\n":                   "HUBSPOT_TOKEN=new # same\nFABRIC_CLIENT_SECRET='new'\n",
		"A='1' HUBSPOT_TOKEN=old\n":                    "A='1' HUBSPOT_TOKEN=old\nFABRIC_CLIENT_SECRET='new'\nHUBSPOT_TOKEN='new'\n",
	} {
		d := newDraft(t, "new")
		target := filepath.Join(filepath.Dir(d.File), "shared.env")
		require.NoError(t, os.WriteFile(target, []byte(before), 0o644))
		require.NoError(t, os.Symlink(target, d.EnvFile()))
		require.NoError(t, d.Write(false))
		text, err := os.ReadFile(target)
		require.NoError(t, err)
		require.Equal(t, after, string(text))
		info, err := os.Stat(target)
		require.NoError(t, err)
		require.EqualValues(t, 0o600, info.Mode().Perm())
		require.ErrorContains(t, d.Write(false), "the file exists")
	}
}
