package web

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestGuard(t *testing.T) {
	const local, named = "http://127.0.0.1:8234", "http://status.example"
	type header = map[string]string
	right, wrong := header{"Authorization": "Basic bWU6c2VjcmV0"}, header{"Authorization": "Basic bWU6Z3Vlc3M="}
	for name, c := range map[string]struct {
		exposed        bool
		password, site string
		header         header
		status         int
	}{
		"this machine":             {site: local, header: header{"Origin": local}, status: http.StatusSeeOther},
		"through a tunnel":         {site: "http://localhost:9", status: http.StatusSeeOther},
		"by IPv6":                  {site: "http://[::1]:8234", status: http.StatusSeeOther},
		"a name that points here":  {site: named, header: header{"Origin": named}, status: http.StatusForbidden},
		"a name that looks local":  {site: "http://127.0.0.1.status.example", status: http.StatusForbidden},
		"another site":             {site: local, header: header{"Origin": named}, status: http.StatusForbidden},
		"another port":             {site: local, header: header{"Sec-Fetch-Site": "same-site"}, status: http.StatusForbidden},
		"the password was removed": {exposed: true, site: local, status: http.StatusForbidden},
		"no password":              {exposed: true, password: "secret", site: named, status: http.StatusUnauthorized},
		"a wrong password":         {password: "secret", site: local, header: wrong, status: http.StatusUnauthorized},
		"the password":             {exposed: true, password: "secret", site: named, header: right, status: http.StatusSeeOther},
		"the password, from another site": {exposed: true, password: "secret", site: named,
			header: header{"Authorization": right["Authorization"], "Sec-Fetch-Site": "cross-site"}, status: http.StatusForbidden},
	} {
		t.Run(name, func(t *testing.T) {
			service, reply := newStates(), httptest.NewRecorder()
			request := httptest.NewRequest(http.MethodPost, c.site+"/syncs/crm/pause", nil)
			for key, value := range c.header {
				request.Header.Set(key, value)
			}
			Guard(New(service), !c.exposed, func() string { return c.password }).ServeHTTP(reply, request)
			require.Equal(t, c.status, reply.Code)
			require.Equal(t, c.status == http.StatusSeeOther, len(service.sent()) == 1)
		})
	}
}

func TestOnlyAPostOfAKnownSignalActs(t *testing.T) {
	service := newStates()
	for target, method := range map[string]string{"/syncs/crm/pause": "GET", "/syncs/crm/terminate": "POST", "/syncs/nobody": "GET", "/nowhere": "GET"} {
		reply := httptest.NewRecorder()
		New(service).ServeHTTP(reply, httptest.NewRequest(method, target, nil))
		require.Equal(t, http.StatusNotFound, reply.Code, target)
	}
	require.Empty(t, service.sent())
}
