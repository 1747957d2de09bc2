package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"sync"
	"time"

	"github.com/hubweave/hubweave/pkg/config"
)

// guessEvery slows down the guessing of the password, over all connections.
const guessEvery = 200 * time.Millisecond

// Guard admits whoever has the password. Without one it admits only this machine, by a
// name that no web site can point here. It refuses what another site makes a browser post.
func Guard(next http.Handler, onLoopback bool, password func() string) http.Handler {
	next = http.NewCrossOriginProtection().Handler(next)
	var guessing sync.Mutex
	knows := func(given, wanted string) bool {
		guessing.Lock()
		defer guessing.Unlock()
		a, b := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(wanted))
		if subtle.ConstantTimeCompare(a[:], b[:]) == 1 {
			return true
		}
		time.Sleep(guessEvery)
		return false
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, given, offered := r.BasicAuth()
		switch wanted := password(); {
		case wanted == "" && !onLoopback:
			http.Error(w, "This page needs a password on this address. Set serve.password.", http.StatusForbidden)
		case wanted == "" && !config.IsLoopback(r.Host):
			http.Error(w, "Open this page as localhost or 127.0.0.1. The status page takes other names once serve.password is set.", http.StatusForbidden)
		case wanted != "" && (!offered || !knows(given, wanted)):
			w.Header().Set("WWW-Authenticate", `Basic realm="hubweave", charset="UTF-8"`)
			http.Error(w, "Sign in with any user name and the status page's password.", http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
}
