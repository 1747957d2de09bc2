package oauth

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"filippo.io/age"
	"github.com/go-json-experiment/json"
	"golang.org/x/oauth2"

	"github.com/hubweave/hubweave/pkg/spool"
)

const (
	grantFile   = "oauth.json"
	lockFile    = "oauth.lock"
	grantFormat = 1

	// usualLifetime stands in for a reply's missing expires_in.
	usualLifetime = 30 * time.Minute
	// renewalMargin is how long before its expiry a token is renewed, or at half of a shorter life.
	renewalMargin = 5 * time.Minute
)

// grant is the latest tokens of one login.
type grant struct {
	// Serial counts the replies that led to it, so that the later of two copies is known.
	Serial       int       `json:"serial"`
	RefreshToken string    `json:"refresh_token"`
	AccessToken  string    `json:"access_token"`
	RenewAt      time.Time `json:"renew_at"`
	ExpiresAt    time.Time `json:"expires_at"`
}

// next returns the grant after the reply to a request that was sent at asked.
func (g grant) next(token *oauth2.Token, asked time.Time) grant {
	lifetime := cmp.Or(time.Duration(max(token.ExpiresIn, 0))*time.Second, usualLifetime)
	expiry := asked.Round(0).Add(lifetime) // by the wall clock, which goes on while the machine sleeps
	return grant{
		Serial: g.Serial + 1, RefreshToken: token.RefreshToken, AccessToken: token.AccessToken,
		RenewAt: expiry.Add(-min(renewalMargin, lifetime/2)), ExpiresAt: expiry,
	}
}

// envelope is a grant as the spool has it.
type envelope struct {
	Format int `json:"format"`
	// Login is random, and differs for each login.
	Login  string `json:"login"`
	Sealed []byte `json:"sealed"`
}

// Store keeps the grant in a folder, encrypted to the age identity in a key file.
type Store struct {
	Folder  spool.Folder
	KeyFile string
}

// Login identifies the latest login, or fails with ErrNoLogin. It needs no key.
func (s Store) Login() (string, error) {
	e, err := s.envelope()
	return e.Login, err
}

func (s Store) envelope() (envelope, error) {
	e, err := spool.Get[envelope](s.Folder, grantFile)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return e, ErrNoLogin
	case errors.Is(err, spool.ErrDamaged):
		return e, s.damaged()
	case err != nil:
		return e, err
	case e.Format > grantFormat:
		return e, fmt.Errorf("read %s: %w", s.Folder.Locate(grantFile), spool.ErrNewerFormat)
	}
	return e, nil
}

func (s Store) damaged() error {
	return unauthorizedf("%s is damaged; run `hubweave login` again", s.Folder.Locate(grantFile))
}

// load returns the grant of a login, unless another has taken its place.
func (s Store) load(login string) (g grant, err error) {
	e, err := s.envelope()
	if err != nil {
		return g, err
	}
	if e.Login != login {
		return g, errReplaced
	}
	key, err := readKey(s.KeyFile)
	if err != nil {
		return g, err
	}
	plain, err := age.Decrypt(bytes.NewReader(e.Sealed), key)
	if errors.As(err, new(*age.NoIdentityMatchError)) {
		return g, keyError("the grant was encrypted with another key", "copy the file from where the login was made, or run `hubweave login`")
	}
	if err != nil || json.UnmarshalRead(plain, &g) != nil {
		return grant{}, s.damaged()
	}
	return g, nil
}

func (s Store) save(login string, g grant) error {
	key, err := readKey(s.KeyFile)
	if err != nil {
		return err
	}
	var sealed bytes.Buffer
	plain, err := age.Encrypt(&sealed, key.Recipient())
	if err != nil {
		return err
	}
	if err := errors.Join(json.MarshalWrite(plain, g), plain.Close()); err != nil {
		return err
	}
	return spool.Put(s.Folder, grantFile, envelope{grantFormat, login, sealed.Bytes()})
}

// lock keeps other processes from spending the same refresh token, and a
// renewal from overwriting a new login.
func (s Store) lock(ctx context.Context) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	return s.Folder.Lock(ctx, lockFile)
}
