package hubspotsim_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/sim/hubspotsim"
)

func TestOAuth(t *testing.T) {
	const redirect, tokenPath = "http://localhost:1/back", "/oauth/2026-09/token"
	s := hubspotsim.New(hubspotsim.Options{OAuth: hubspotsim.OAuthSpec{RedirectURL: redirect, Lifetime: time.Minute, Rotate: true}})
	get := func(path, token string) *httptest.ResponseRecorder {
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, path, nil)
		r.Header.Set("Authorization", "Bearer "+token)
		s.ServeHTTP(w, r)
		return w
	}
	post := func(path, form string) (reply struct {
		Status  string
		Access  string `json:"access_token"`
		Refresh string `json:"refresh_token"`
	}) {
		form += "&client_id=" + hubspotsim.OAuthClientID + "&client_secret=" + hubspotsim.OAuthClientSecret
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, path, strings.NewReader(form))
		r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		s.ServeHTTP(w, r)
		require.NoError(t, json.Unmarshal(w.Body.Bytes(), &reply))
		return reply
	}
	const consent = "/oauth/authorize?scope=oauth&client_id=" + hubspotsim.OAuthClientID + "&redirect_uri=" + redirect
	newCode := func() string {
		back, err := url.Parse(get(consent, "").Header().Get("Location"))
		require.NoError(t, err)
		return "grant_type=authorization_code&code=" + back.Query().Get("code") + "&redirect_uri=" + redirect
	}

	require.Equal(t, http.StatusBadRequest, get(consent+"/other", "").Code)
	require.Equal(t, "BAD_REDIRECT_URI", post(tokenPath, newCode()+"/other").Status)
	code := newCode()
	require.Equal(t, "BAD_REQUEST", post(tokenPath+"?"+code, "").Status)
	first := post(tokenPath, code)
	require.Equal(t, "BAD_AUTH_CODE", post(tokenPath, code).Status)

	reply := get(details, first.Access)
	require.Equal(t, http.StatusOK, reply.Code)
	require.NotEmpty(t, reply.Header().Get("X-HubSpot-RateLimit-Max"))
	require.Empty(t, reply.Header().Get("X-HubSpot-RateLimit-Daily"))
	require.Equal(t, http.StatusForbidden, get(contacts, first.Access).Code)
	s.SetClockOffset(time.Minute)
	require.Equal(t, http.StatusUnauthorized, get(details, first.Access).Code)

	const renew = "grant_type=refresh_token&refresh_token="
	second := post(tokenPath, renew+first.Refresh)
	require.Equal(t, http.StatusOK, get(details, second.Access).Code)
	require.Equal(t, "BAD_REFRESH_TOKEN", post(tokenPath, renew+first.Refresh).Status)
	post(tokenPath+"/revoke", "token="+second.Refresh)
	require.Equal(t, "BAD_REFRESH_TOKEN", post(tokenPath, renew+second.Refresh).Status)
}
