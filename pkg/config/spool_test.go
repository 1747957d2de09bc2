package config

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEachSpellingOfAContainer(t *testing.T) {
	want := AzureSpool{Account: "acme", Container: "https://acme.blob.core.windows.net/hubweave", Folder: "a/b"}
	for _, url := range []string{"https://acme.blob.core.windows.net/hubweave/a/b", "https://Acme.dfs.core.windows.net/hubweave/a/b/",
		"abfss://hubweave@acme.dfs.core.windows.net/a/b"} {
		got, err := parseContainer(url)
		require.NoError(t, err)
		require.Equal(t, want, got, url)
	}
}

func TestFaultsInTheAzureSpool(t *testing.T) {
	const url = "url: https://acme.blob.core.windows.net/c"
	for settings, message := range map[string]string{
		url: "exactly one way to sign in",
		url + ", sign_in_as: local, account_key: a2V5":               "exactly one way to sign in",
		url + ", sign_in_as: local":                                  "has no identity",
		url + ", sign_in_as: lake":                                   "name one of: local",
		url + ", account_key: 'AccountName=a;AccountKey=marked'":     "not the connection string",
		"url: https://acme.blob.core.windows.net, account_key: a2V5": "add the container's name",
		"url: 'https://a.net/c?sig=marked', account_key: a2V5":       "SAS token",
		"url: http://acme.example/c, account_key: a2V5":              "use https",
	} {
		_, err := decode(defaultFile+"spool: {azure: {"+settings+"}}", "", t.TempDir())
		require.ErrorContains(t, err, message, settings)
		require.NotContains(t, err.Error(), "marked")
	}
}
