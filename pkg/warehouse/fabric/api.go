package fabric

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/hubweave/hubweave/pkg/warehouse"
)

// creationLimit bounds the wait for a new Lakehouse.
const creationLimit = 3 * time.Minute

// api is the Fabric REST API. Its pipeline signs requests, and retries them as
// Retry-After asks.
type api struct {
	endpoint  string
	principal *principal
	pipeline  runtime.Pipeline
}

func newAPI(endpoint string, credential *principal, client azcore.ClientOptions) *api {
	sign := runtime.NewBearerTokenPolicy(credential, []string{apiScope}, nil)
	return &api{endpoint, credential, runtime.NewPipeline("hubweave", "v1", runtime.PipelineOptions{PerRetry: []policy.Policy{sign}}, &client)}
}

// item is a workspace, a warehouse or a Lakehouse.
type item struct {
	ID         string `json:"id"`
	Name       string `json:"displayName"`
	Properties struct {
		Host string `json:"connectionString"`
	} `json:"properties"`
}

// reply has the fields of every reply that is used.
type reply struct {
	item
	Items        []item `json:"value"`
	Continuation string `json:"continuationToken"`
	ErrorCode    string `json:"errorCode"`
	Status       string `json:"status"`
	Error        struct {
		Code string `json:"errorCode"`
	} `json:"error"`

	header http.Header
}

// call sends a GET, or a POST if there is a body. action says what for.
func (a *api) call(ctx context.Context, action, path string, body map[string]string) (r reply, err error) {
	err = a.principal.renewing(func() error {
		r, err = a.send(ctx, action, path, body)
		return err
	})
	return r, err
}

func (a *api) send(ctx context.Context, action, path string, body map[string]string) (reply, error) {
	const denied = giveRole + ", and " + allowAPIs
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	request, err := runtime.NewRequest(ctx, method, a.endpoint+"/v1"+path)
	if err == nil && body != nil {
		err = runtime.MarshalAsJSON(request, body)
	}
	if err != nil {
		return reply{}, err
	}
	response, err := a.pipeline.Do(request) //nolint:bodyclose // the pipeline reads and closes it
	if err != nil {
		return reply{}, explainHTTP(action, a.endpoint, denied, err)
	}
	r := reply{header: response.Header}
	err = runtime.UnmarshalAsJSON(response, &r)
	if response.StatusCode >= http.StatusMultipleChoices {
		return r, refused(action, response.StatusCode, r.ErrorCode, denied)
	}
	if err != nil {
		return r, fmt.Errorf("cannot %s: %w", action, err)
	}
	return r, nil
}

func (a *api) list(ctx context.Context, action, path string) ([]item, error) {
	var items []item
	for query := ""; ; {
		page, err := a.call(ctx, action, path+query, nil)
		items = append(items, page.Items...)
		if err != nil || page.Continuation == "" {
			return items, err
		}
		token := page.Continuation
		if decoded, err := url.PathUnescape(token); err == nil { // it comes percent-encoded
			token = decoded
		}
		query = "?continuationToken=" + url.QueryEscape(token)
	}
}

func (a *api) workspaces(ctx context.Context) ([]item, error) {
	return a.list(ctx, "list the workspaces", "/workspaces")
}

func (a *api) warehouses(ctx context.Context, workspace string) ([]item, error) {
	return a.list(ctx, "list the warehouses of workspace "+workspace, "/workspaces/"+url.PathEscape(workspace)+"/warehouses")
}

func (a *api) lakehouses(ctx context.Context, workspace string) ([]item, error) {
	return a.list(ctx, "list the Lakehouses of workspace "+workspace, "/workspaces/"+url.PathEscape(workspace)+"/lakehouses")
}

// createLakehouse returns once the Lakehouse exists, whoever made it.
func (a *api) createLakehouse(ctx context.Context, workspace, name string) error {
	action := "create the staging Lakehouse " + name
	r, err := a.call(ctx, action, "/workspaces/"+url.PathEscape(workspace)+"/lakehouses",
		map[string]string{"displayName": name, "description": "Files that hubweave is about to load. It removes them afterwards."})
	var no *refusal
	if errors.As(err, &no) && no.code == "ItemDisplayNameAlreadyInUse" {
		return nil
	}
	operation := r.header.Get("x-ms-operation-id")
	if err != nil || r.ID != "" || operation == "" {
		return err
	}
	for began := time.Now(); r.Status != "Succeeded"; {
		if time.Since(began) > creationLimit {
			return &warehouse.Fault{Message: fmt.Sprintf("cannot %s: Fabric has not finished after %v", action, creationLimit)}
		}
		seconds, _ := strconv.Atoi(r.header.Get("Retry-After")) // zero if absent
		select {
		case <-time.After(max(time.Duration(seconds)*time.Second, 250*time.Millisecond)):
		case <-ctx.Done():
			return ctx.Err()
		}
		if r, err = a.call(ctx, action, "/operations/"+url.PathEscape(operation), nil); err != nil {
			return err
		}
		if r.Status == "Failed" {
			return &warehouse.Fault{Message: fmt.Sprintf("cannot %s: Fabric reports %s; create it by hand, or name one that exists in `staging_lakehouse`", action, r.Error.Code)}
		}
	}
	return nil
}
