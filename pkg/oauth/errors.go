package oauth

import (
	"fmt"

	"github.com/hubweave/hubweave/pkg/hubspot"
)

// Errors that last until someone logs in. They match hubspot.ErrUnauthorized.
var (
	ErrNoLogin error = unauthorized("nobody has logged in to HubSpot yet; run `hubweave login`")
	ErrRevoked error = unauthorized("HubSpot has revoked the grant, or the app was uninstalled; run `hubweave login` again")
)

const (
	errReplaced  = unauthorized("a new login has replaced the one in use; run the command again")
	errBadClient = unauthorized("HubSpot refused the app's client ID or secret; copy both from the app's Auth tab into hubspot.oauth")
	errBadCode   = unauthorized("HubSpot refused the code, which works once and for a short time; run `hubweave login` again")
)

// unauthorized is a hubspot.ErrUnauthorized with a fix of its own.
type unauthorized string

func unauthorizedf(format string, args ...any) error {
	return unauthorized(fmt.Sprintf(format, args...))
}

func (e unauthorized) Error() string      { return string(e) }
func (unauthorized) Permanent() bool      { return true }
func (unauthorized) Is(target error) bool { return target == hubspot.ErrUnauthorized }
