package fabric

import (
	"context"
	"errors"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/hubweave/hubweave/pkg/warehouse"
)

var _ warehouse.Checker = (*Engine)(nil)

// Steps tries the token, the login and the kind of item, each on its own.
func (e *Engine) Steps(login func(context.Context) error) []warehouse.Step {
	return []warehouse.Step{
		{Name: "token", Try: func(ctx context.Context) (string, error) {
			_, err := e.principal.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{sqlScope}})
			return "", err
		}},
		{Name: "login", Try: func(ctx context.Context) (string, error) { return e.server, login(ctx) }},
		{Name: "item", Try: func(ctx context.Context) (string, error) {
			site, err := e.locator.existing(ctx)
			switch {
			case err == nil:
				return "a Warehouse in the workspace " + site.workspace, nil
			case errors.Is(err, errEveryPath):
				return "", err
			}
			// A sync can do without the REST API, and the next steps show whether it can write.
			return "not confirmed: " + err.Error(), nil
		}},
	}
}
