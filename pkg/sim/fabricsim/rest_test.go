package fabricsim_test

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/sim/fabricsim"
)

func TestEntra(t *testing.T) {
	f := startWith(t, switches{TokenLifetime: 10 * time.Minute})
	for _, scope := range []string{sqlScope, "https://database.windows.net//.default", storageScope, apiScope} {
		token, err := f.token(scope)
		require.NoError(t, err)
		require.WithinDuration(t, time.Now().Add(10*time.Minute), token.ExpiresOn, time.Minute)
	}
	const stranger = "00112233-4455-4677-8899-aabbccddeeff"
	tokenError := func(tenantID, clientID, secret string) error {
		return errorOf(f.as(tenantID, fabricsim.Principal{ClientID: clientID, ClientSecret: secret}).token(sqlScope))
	}
	require.ErrorContains(t, tokenError(stranger, f.ClientID, f.ClientSecret), "AADSTS90002")
	require.ErrorContains(t, tokenError(f.TenantID, stranger, f.ClientSecret), "AADSTS700016")
	require.ErrorContains(t, tokenError(f.TenantID, f.ClientID, stranger), "AADSTS7000215")
	require.ErrorContains(t, errorOf(f.token("https://example.invalid/.default")), "AADSTS70011")

	f.use(switches{SecretExpired: true})
	require.ErrorContains(t, tokenError(f.TenantID, f.ClientID, f.ClientSecret), "AADSTS7000222")
	second := f.AddPrincipal()
	require.NoError(t, tokenError(f.TenantID, second.ClientID, second.ClientSecret))
}

func TestOnlyTheHostTellsTheWarehouseFromTheDecoy(t *testing.T) {
	f := start(t, fabricsim.Options{Warehouse: "Sales [EU]", Collation: fabricsim.CaseInsensitive})
	workspaces := f.get("/workspaces").Value
	require.Len(t, workspaces, 2)
	decoy := f.get("/workspaces/" + workspaces[0].ID + "/warehouses").Value[0]
	target := f.get("/workspaces/" + workspaces[1].ID + "/warehouses").Value[0]

	require.Equal(t, []string{"Sales [EU]", "Sales [EU]"}, []string{decoy.DisplayName, target.DisplayName})
	require.NotEqual(t, "localhost", decoy.Properties.ConnectionString)
	require.Equal(t, "localhost", target.Properties.ConnectionString)
	require.Equal(t, fabricsim.CaseInsensitive, target.Properties.CollationType)
	require.Equal(t, "localhost", f.get("/workspaces/"+f.WorkspaceID+"/warehouses/"+f.WarehouseID+"/connectionString").ConnectionString)
}

func TestContinuationTokensComeEncoded(t *testing.T) {
	f := startWith(t, switches{PageSize: 1})
	first := f.get("/workspaces")
	require.Len(t, first.Value, 1)

	for _, second := range []answer{
		f.call(apiScope, http.MethodGet, first.ContinuationURI, ""),
		f.get("/workspaces?continuationToken=" + first.ContinuationToken),
	} {
		require.Equal(t, f.WorkspaceID, second.Value[0].ID)
		require.Empty(t, second.ContinuationToken)
	}
	require.Equal(t, http.StatusBadRequest, f.get("/workspaces?continuationToken="+url.QueryEscape(first.ContinuationToken)).status)
}

func TestCreateLakehouse(t *testing.T) {
	f := startWith(t, switches{})
	require.Equal(t, http.StatusCreated, f.createLakehouse("now").status)
	require.Equal(t, "ItemDisplayNameAlreadyInUse", f.createLakehouse("now").ErrorCode)
	require.Equal(t, "InvalidInput", f.createLakehouse("no spaces").ErrorCode)

	f.use(switches{CreateAsync: true})
	accepted := f.createLakehouse("later")
	require.Equal(t, http.StatusAccepted, accepted.status)
	operation := "/operations/" + accepted.header.Get("x-ms-operation-id")
	require.Equal(t, f.Endpoints.API+"/v1"+operation, accepted.header.Get("Location"))
	require.Equal(t, "Running", f.get(operation).Status)
	require.Equal(t, http.StatusBadRequest, f.get(operation+"/result").status)
	require.Equal(t, "Succeeded", f.get(operation).Status)
	require.Equal(t, "later", f.get(operation+"/result").DisplayName)

	f.use(switches{CreateAsync: true, CreateFails: true})
	operation = "/operations/" + f.createLakehouse("never").header.Get("x-ms-operation-id")
	require.Equal(t, "Running", f.get(operation).Status)
	require.Equal(t, "Failed", f.get(operation).Status)
	require.Equal(t, "ItemDisplayNameNotAvailableYet", f.createLakehouse("never").ErrorCode)
	require.Equal(t, []string{f.Lakehouse, "later", "now"}, f.Lakehouses())
}

func TestRESTRefusals(t *testing.T) {
	f := startWith(t, switches{})
	require.Equal(t, "InvalidToken", f.call(sqlScope, http.MethodGet, f.Endpoints.API+"/v1/workspaces", "").ErrorCode)
	require.Equal(t, "WorkspaceNotFound", f.get("/workspaces/"+f.TenantID).ErrorCode)
	for _, c := range []struct {
		switches switches
		status   int
		code     string
	}{
		{switches{PublicAPIsOff: true}, 401, "Unauthorized"},
		{switches{ClockOffset: 2 * time.Hour}, 401, "TokenExpired"},
		{switches{Role: fabricsim.NoRole}, 403, "InsufficientPrivileges"},
		{switches{Role: fabricsim.Viewer}, 403, "InsufficientPrivileges"},
		{switches{LakehouseRefusal: "WorkspaceItemsLimitExceeded"}, 400, "WorkspaceItemsLimitExceeded"},
		{switches{Paused: true}, 404, "CapacityNotActive"},
		{switches{Throttled: true}, 429, "CapacityLimitExceeded"},
	} {
		f.use(c.switches)
		refused := f.createLakehouse("staging")
		require.Equal(t, []any{c.status, c.code}, []any{refused.status, refused.ErrorCode})
	}

	f.use(switches{Role: fabricsim.NoRole})
	require.Empty(t, f.get("/workspaces").Value)
	f.use(switches{RateLimited: 1, RetryAfterSeconds: 7})
	limited := f.get("/workspaces")
	require.Equal(t, []any{429, "7"}, []any{limited.status, limited.header.Get("Retry-After")})
	require.Equal(t, http.StatusOK, f.get("/workspaces").status)
}

func TestFaultsFollowTheSeed(t *testing.T) {
	outcomes := func(seed uint64) (statuses []int) {
		f := start(t, fabricsim.Options{Seed: seed, Switches: switches{FaultRate: 0.5}})
		for range 40 {
			a, _ := f.try(apiScope, http.MethodPost, f.Endpoints.API+"/v1/workspaces/"+f.WorkspaceID+"/lakehouses", "{}")
			statuses = append(statuses, a.status)
		}
		require.InDelta(t, 20, f.Faults(), 10)
		return statuses
	}
	first := outcomes(1)
	require.Subset(t, first, []int{0, 400, 429, 500, 503}, "0 is a broken connection")
	require.Equal(t, first, outcomes(1))
	require.NotEqual(t, first, outcomes(2))
}
