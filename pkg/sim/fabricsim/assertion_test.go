package fabricsim_test

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/sim/fabricsim"
)

// assertion is a client assertion before it is signed.
type assertion struct {
	Aud string `json:"aud"`
	Iss string `json:"iss"`
	Sub string `json:"sub"`
	Jti string `json:"jti"`
	Nbf int64  `json:"nbf"`
	Exp int64  `json:"exp"`

	named, signer tls.Certificate
}

func (a assertion) sign(t *testing.T) string {
	encode := base64.RawURLEncoding.EncodeToString
	thumbprint := sha256.Sum256(a.named.Certificate[0])
	payload, err := json.Marshal(a)
	require.NoError(t, err)
	text := encode([]byte(`{"alg":"PS256","x5t#S256":"`+encode(thumbprint[:])+`"}`)) + "." + encode(payload)
	digest := sha256.Sum256([]byte(text))
	signature, err := rsa.SignPSS(rand.Reader, a.signer.PrivateKey.(*rsa.PrivateKey), crypto.SHA256, digest[:], nil)
	require.NoError(t, err)
	return text + "." + encode(signature)
}

func TestEntraChecksAssertions(t *testing.T) {
	f := start(t, fabricsim.Options{})
	endpoint := f.Endpoints.Login + "/" + f.TenantID + "/oauth2/v2.0/token"
	reply := func(assertion string) string {
		response, err := f.client.PostForm(endpoint, url.Values{"grant_type": {"client_credentials"}, "client_id": {f.ClientID}, "scope": {sqlScope},
			"client_assertion_type": {"urn:ietf:params:oauth:client-assertion-type:jwt-bearer"}, "client_assertion": {assertion}})
		require.NoError(t, err)
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		return string(body)
	}
	register := func(clientID string, lifetime time.Duration) tls.Certificate {
		content, err := f.AddCertificate(clientID, lifetime)
		require.NoError(t, err)
		pair, err := tls.X509KeyPair(content, content)
		require.NoError(t, err)
		return pair
	}
	other := f.AddPrincipal().ClientID
	own, expired, foreign := register(f.ClientID, time.Hour), register(f.ClientID, -time.Minute), register(other, time.Hour)

	for name, c := range map[string]struct {
		edit func(*assertion)
		want string
	}{
		"good":                {func(*assertion) {}, "access_token"},
		"another key":         {func(a *assertion) { a.signer = foreign }, "signature validation"},
		"another's":           {func(a *assertion) { a.named, a.signer = foreign, foreign }, "AADSTS700027"},
		"expired certificate": {func(a *assertion) { a.named, a.signer = expired, expired }, "AADSTS700027"},
		"audience":            {func(a *assertion) { a.Aud = f.Endpoints.API }, "AADSTS700023"},
		"subject":             {func(a *assertion) { a.Sub = other }, "AADSTS700021"},
		"expired":             {func(a *assertion) { a.Nbf, a.Exp = a.Nbf-600, a.Exp-600 }, "AADSTS700024"},
		"early":               {func(a *assertion) { a.Nbf += 200 }, "AADSTS700024"},
		"long-lived":          {func(a *assertion) { a.Exp += 3600 }, "AADSTS700024"},
		"no id":               {func(a *assertion) { a.Jti = "" }, "AADSTS50027"},
	} {
		now := time.Now().Unix()
		a := assertion{Aud: endpoint, Iss: f.ClientID, Sub: f.ClientID, Jti: rand.Text(), Nbf: now, Exp: now + 300, named: own, signer: own}
		c.edit(&a)
		require.Contains(t, reply(a.sign(t)), c.want, name)
	}
	require.Contains(t, reply(f.AddFederatedToken(f.ClientID, time.Hour)), "access_token")
	require.Contains(t, reply(f.AddFederatedToken(f.ClientID, -time.Minute)), "AADSTS700024")
	require.Contains(t, reply(f.AddFederatedToken(other, time.Hour)), "AADSTS700213")
}

func TestIdentityEndpointChecksRequests(t *testing.T) {
	f := start(t, fabricsim.Options{})
	const good = "api-version=2019-08-01&resource=https://storage.azure.com"
	for _, c := range []struct {
		query, header string
		status        int
	}{
		{good, f.Identity.Header, http.StatusOK},
		{good + "&client_id=" + f.Identity.UserAssigned, f.Identity.Header, http.StatusOK},
		{good, "", http.StatusUnauthorized},
		{good + "&client_id=" + f.ClientID, f.Identity.Header, http.StatusBadRequest},
		{good + "/.default", f.Identity.Header, http.StatusBadRequest},
		{"resource=https://storage.azure.com", f.Identity.Header, http.StatusBadRequest},
	} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, f.Identity.Endpoint+"?"+c.query, nil)
		require.NoError(t, err)
		request.Header.Set("X-IDENTITY-HEADER", c.header)
		response, err := f.client.Do(request)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		require.Equal(t, c.status, response.StatusCode, c.query)
	}
}
