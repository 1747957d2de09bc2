package connect

import (
	"context"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/push"
)

// PushRequest joins the named push to HubSpot and to its source.
func (p *Pool) PushRequest(name string) (request push.Request, account *Account, err error) {
	settings, err := p.Config().Push(name)
	if err != nil {
		return request, nil, err
	}
	if account, err = p.HubSpot(); err != nil {
		return request, nil, err
	}
	request = push.Request{Push: settings, HubSpot: account.Client, Root: p.spool, Alive: func() {}}
	if settings.File == "" {
		from, err := p.Warehouse(settings.Destination)
		request.Read = func(ctx context.Context, _ []string, out string) (push.Source, error) {
			return push.ReadQuery(ctx, from, settings.Query, out)
		}
		return request, account, err
	}
	if p.options.ReadFile == nil {
		return request, nil, &config.Error{Path: "pushes." + settings.Name + ".from", Cause: "hubweave-worker has no DuckDB, so it pushes only the result of a Fabric query",
			Fix: "run this push with hubweave"}
	}
	request.Read = func(ctx context.Context, expected []string, out string) (push.Source, error) {
		return p.options.ReadFile(ctx, settings.File, expected, out)
	}
	return request, account, nil
}
