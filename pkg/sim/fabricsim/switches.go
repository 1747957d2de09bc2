package fabricsim

import (
	"context"
	"time"

	"github.com/hubweave/hubweave/pkg/sim/fabricsim/tsql"
)

// Role is what the service principals may do in the workspace.
type Role int

// The workspace roles that make a difference to a loader.
const (
	Contributor Role = iota
	Viewer
	NoRole
)

// Switches make the tenant misbehave. The zero value is a healthy tenant.
type Switches struct {
	// PublicAPIsOff turns off "Service principals can call Fabric public
	// APIs": every REST call gets 401.
	PublicAPIsOff bool
	// ExternalAppsOff turns off "Users can access data stored in OneLake with
	// apps external to Fabric": every OneLake call gets 403.
	ExternalAppsOff bool
	// Role applies to every service principal.
	Role Role
	// SecretExpired refuses the first principal's secret with AADSTS7000222.
	SecretExpired bool
	// NoSystemIdentity leaves the host only its user-assigned managed identity.
	NoSystemIdentity bool
	// TokenLifetime is that of tokens issued from now on. Zero means an hour.
	TokenLifetime time.Duration
	// ClockOffset moves the tenant's clock, which ages tokens and the 30-day
	// storage token without the client knowing.
	ClockOffset time.Duration

	// LakehouseRefusal, if set, is the errorCode with which creating a
	// Lakehouse fails, such as "InsufficientPrivileges",
	// "WorkspaceItemsLimitExceeded" or "ItemDisplayNameNotAvailableYet".
	LakehouseRefusal string
	// CreateAsync answers a Lakehouse's creation with 202 and an operation to
	// poll, in place of 201.
	CreateAsync bool
	// CreateFails, with CreateAsync, ends that operation as Failed and leaves
	// the name reserved.
	CreateFails bool
	// NewLakehouseRefusals is how many OneLake calls a Lakehouse created from
	// now on answers with 400.
	NewLakehouseRefusals int
	// PageSize bounds the pages of REST and OneLake lists. Zero means 100.
	PageSize int
	// RateLimited is how many of the next REST calls get 429. It counts down.
	RateLimited int
	// RetryAfterSeconds is sent with every 429 and 202.
	RetryAfterSeconds int

	// StorageTokenDelay is how many more COPY INTO statements get 13840 even
	// though their principal has called the REST API. It counts down.
	StorageTokenDelay int
	// StorageTokenBroken gives 13840 to every COPY INTO.
	StorageTokenBroken bool
	// BulkCopyOff refuses TDS bulk copy, as Fabric did before its preview.
	BulkCopyOff bool
	// BulkCopyCutsAt, if set, is the length in bytes to which bulk copy cuts
	// longer text, without an error.
	BulkCopyCutsAt int
	// GrantsRefused refuses GRANT, DENY and REVOKE.
	GrantsRefused bool
	// GrantsInvisible hides others' permissions.
	GrantsInvisible bool

	// Paused is a paused capacity: 24800 at login, 24802 on open connections,
	// CapacityNotActive over HTTP. Statements that are running are cancelled.
	Paused bool
	// Throttled is an overloaded capacity: new SQL work gets 24801 and new
	// items CapacityLimitExceeded, while running statements finish.
	Throttled bool

	// NoRedirect completes SQL logins on the first hop.
	NoRedirect bool
	// UntrustedGateway and UntrustedBackend present, on the first and the
	// second hop of a SQL login, a certificate that CAFile does not vouch for.
	UntrustedGateway, UntrustedBackend bool

	// FaultRate is the share, from 0 to 1, of REST calls, OneLake calls, SQL
	// logins and SQL requests that meet a transient fault: an error worth
	// retrying, a dropped connection or a lost reply. See Options.Seed.
	FaultRate float64
	// Hook, if set, decides the fate of each SQL request.
	Hook Hook
}

// Set changes the switches. It is safe to call at any time, also from a Hook.
func (s *Server) Set(change func(*Switches)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.switches)
	s.engine.SetSwitches(tsql.Switches{
		BulkCopyOff:   s.switches.BulkCopyOff,
		GrantsRefused: s.switches.GrantsRefused,
		GrantsHidden:  s.switches.GrantsInvisible,
	})
	if s.switches.Paused {
		for _, cancel := range s.running {
			cancel(errPausedWhileRunning)
		}
	}
}

func (s *Server) current() Switches {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.switches
}

// countDown takes one from a counter that s.mu guards, if any is left.
func (s *Server) countDown(counter *int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if *counter <= 0 {
		return false
	}
	*counter--
	return true
}

func (s *Server) now() time.Time { return time.Now().Add(s.current().ClockOffset) }

// Kind tells SQL requests apart.
type Kind string

// The kinds of request. Transactions are requests of their own on the wire.
const (
	Statement Kind = "statement"
	BulkRows  Kind = "bulk rows" // the data that follows INSERT BULK
	Begin     Kind = "begin"
	Commit    Kind = "commit"
	Rollback  Kind = "rollback"
)

// Request is one SQL request as it arrived.
type Request struct {
	Kind Kind
	// SQL is the text of a Statement, and empty for the other kinds.
	SQL string
	// Args are the values of a Statement's parameters, in order. A Hook sees
	// them, but the log does not keep them.
	Args []any
	// ClientID names the principal, and Connection numbers its login.
	ClientID   string
	Connection int
}

// Hook sees each SQL request before it runs, on the goroutine of the request's
// connection, so calls may overlap. To hold a request up it simply blocks;
// ctx ends when the client cancels or leaves, or the server closes.
type Hook func(ctx context.Context, r Request) Action

// Action is a Hook's verdict. The zero value lets the request run.
type Action struct {
	// Fail, if not zero, is the number of an error to return in place of
	// running the request. Like any error, it rolls back an open transaction.
	// After 6005, 18456, 24804, 40197 and 40613 the connection is closed too.
	Fail int
	// Message replaces that error's usual text.
	Message string
	// Drop closes the connection without running the request.
	Drop bool
	// LoseReply runs the request, then closes the connection without a reply.
	LoseReply bool
}
