package fabricsim

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	jwtBearer = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"
	// maxAssertionLife is the most that Microsoft advises between nbf and exp.
	maxAssertionLife = 10 * time.Minute
)

// denial is Entra's reason for refusing a client's proof.
type denial struct {
	code    int
	message string
}

var (
	deniedMalformed   = &denial{50027, "JWT token is invalid or malformed."}
	deniedCertificate = &denial{700027, "The certificate used to sign the client assertion is expired, or is not registered on the application."}
	deniedSignature   = &denial{700027, "Client assertion failed signature validation."}
	deniedSubject     = &denial{700021, "Client assertion application identifier doesn't match 'client_id' parameter."}
	deniedAudience    = &denial{700023, "Client assertion audience claim does not match Realm issuer."}
	deniedTime        = &denial{700024, "Client assertion is not within its valid time range."}
	deniedFederation  = &denial{700213, "No matching federated identity record found for presented assertion subject."}
)

// AddCertificate registers a new certificate of a principal, which lasts for
// lifetime. It returns the certificate and its private key as PEM.
func (s *Server) AddCertificate(clientID string, lifetime time.Duration) ([]byte, error) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{Subject: pkix.Name{CommonName: clientID}, NotBefore: s.now().Add(-time.Hour), NotAfter: s.now().Add(lifetime)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	certificate, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.certificates[clientID] = append(s.certificates[clientID], certificate)
	return slices.Concat(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}),
		pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})), nil
}

// AddFederatedToken returns a token of another issuer, such as Kubernetes,
// that the principal trusts for lifetime.
func (s *Server) AddFederatedToken(clientID string, lifetime time.Duration) string {
	expires := s.now().Add(lifetime)
	payload := fmt.Sprintf(`{"iss":"https://cluster.invalid","sub":"system:serviceaccount:default:loader","aud":"api://AzureADTokenExchange","exp":%d}`, expires.Unix())
	encode := func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }
	token := encode(`{"alg":"RS256","kid":"cluster"}`) + "." + encode(payload) + "." + encode(rand.Text())
	s.mu.Lock()
	defer s.mu.Unlock()
	s.federated[token] = claims{clientID: clientID, expires: expires}
	return token
}

// checkAssertion returns nil if the assertion proves that the caller is clientID.
func (s *Server) checkAssertion(clientID, kind, assertion string) *denial {
	var header struct {
		Algorithm  string `json:"alg"`
		Thumbprint string `json:"x5t#S256"`
	}
	parts := strings.Split(assertion, ".")
	if kind != jwtBearer || len(parts) != 3 || !decodeSegment(parts[0], &header) {
		return deniedMalformed
	}
	if header.Thumbprint == "" {
		return s.checkFederated(clientID, assertion)
	}
	certificate := s.certificate(clientID, header.Thumbprint)
	if certificate == nil || s.now().After(certificate.NotAfter) {
		return deniedCertificate
	}
	digest := sha256.Sum256([]byte(parts[0] + "." + parts[1]))
	signature, err := base64.RawURLEncoding.DecodeString(parts[2])
	key, isRSA := certificate.PublicKey.(*rsa.PublicKey)
	if err != nil || !isRSA || header.Algorithm != "PS256" || rsa.VerifyPSS(key, crypto.SHA256, digest[:], signature, nil) != nil {
		return deniedSignature
	}
	return s.checkSigned(clientID, parts[1])
}

func (s *Server) checkSigned(clientID, payload string) *denial {
	var c struct {
		Aud, Iss, Sub, Jti string
		Nbf, Exp           int64
	}
	switch now := s.now().Unix(); {
	case !decodeSegment(payload, &c) || c.Jti == "":
		return deniedMalformed
	case !strings.EqualFold(c.Iss, clientID) || !strings.EqualFold(c.Sub, clientID):
		return deniedSubject
	case c.Aud != s.tokenEndpoint():
		return deniedAudience
	// A second is allowed for the clock ticking between the making of the two claims.
	case now < c.Nbf || now >= c.Exp || c.Exp-c.Nbf > int64(maxAssertionLife.Seconds())+1:
		return deniedTime
	}
	return nil
}

func (s *Server) checkFederated(clientID, token string) *denial {
	s.mu.Lock()
	trusted := s.federated[token]
	s.mu.Unlock()
	switch {
	case trusted.clientID != clientID:
		return deniedFederation
	case s.now().After(trusted.expires):
		return deniedTime
	}
	return nil
}

// certificate takes a thumbprint in base64url, as documented, or in the base64 that MSAL sends.
func (s *Server) certificate(clientID, thumbprint string) *x509.Certificate {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.certificates[clientID] {
		sum := sha256.Sum256(c.Raw)
		if thumbprint == base64.RawURLEncoding.EncodeToString(sum[:]) || thumbprint == base64.StdEncoding.EncodeToString(sum[:]) {
			return c
		}
	}
	return nil
}

func decodeSegment[T any](segment string, into *T) bool {
	text, err := base64.RawURLEncoding.DecodeString(segment)
	return err == nil && json.Unmarshal(text, into) == nil
}
