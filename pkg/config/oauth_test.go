package config

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOAuth(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "secret", " hush \n")
	read := func(settings string) (HubSpot, error) {
		c, err := Load(write(t, dir, FileName, "hubspot: {"+settings+"}"))
		if err != nil {
			return HubSpot{}, err
		}
		return c.HubSpot()
	}

	settings, err := read("oauth: {client_id: app, client_secret_file: secret, redirect_port: 4000, key_file: my.key}")
	require.NoError(t, err)
	require.Equal(t, &OAuth{"app", NewSecret("hush"), 4000, filepath.Join(dir, "my.key")}, settings.OAuth)

	t.Setenv("HOME", t.TempDir())
	userDir, err := os.UserConfigDir()
	require.NoError(t, err)
	settings, err = read("oauth: {client_id: app, client_secret: hush}")
	require.NoError(t, err)
	require.Equal(t, &OAuth{"app", NewSecret("hush"), 8976, filepath.Join(userDir, "hubweave", "oauth.key")}, settings.OAuth)

	for text, want := range map[string]string{
		"token: t, oauth: {client_id: a, client_secret: s}":             "hubspot.oauth: token is set too",
		"token_file: secret, oauth: {client_id: a, client_secret: s}":   "hubspot.oauth: token_file is set too",
		"oauth: {client_secret: s}":                                     "hubspot.oauth.client_id: a value is required",
		"oauth: {client_id: a}":                                         "hubspot.oauth.client_secret: a value is required",
		"oauth: {client_id: a, client_secret: s, redirect_port: 70000}": "use a port from 1 to 65535",
	} {
		_, err := read(text)
		require.ErrorContains(t, err, want)
	}
}
