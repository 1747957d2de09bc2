package warehouse

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hubweave/hubweave/pkg/permanent"
)

var (
	// ErrStagingLost means that a staging table is gone or does not hold the
	// rows that it should. Stage anew and load every part again.
	ErrStagingLost = errors.New("the staging table has to be loaded again")
	// ErrNotOurs means that a table is in the way which this sync did not create.
	ErrNotOurs = errors.New("the table is not this sync's")
	// ErrFenced means that another run has published the table since this one was planned.
	ErrFenced = errors.New("another run has published the table")
	// ErrNewerFormat means that a later hubweave has written to SYNC_LOG.
	ErrNewerFormat = errors.New("SYNC_LOG has a newer format")
)

// Fault is a failure whose cause is known. It does not wrap the driver's
// error, whose text may quote a record's value.
type Fault struct {
	// Message names the cause and the fix.
	Message string
	// Retries is how many times the operation is worth repeating right away.
	Retries int
	// Pause is about how long to wait before the first of them. Zero means DefaultPause.
	Pause time.Duration
	// Undone says that the statement is known to have had no effect.
	Undone bool
	// Permanent says that after the retries, someone has to change something.
	Permanent bool

	kind error
}

func (f *Fault) Error() string { return f.Message }

// Of returns the fault as a case of kind, for errors.Is.
func (f Fault) Of(kind error) *Fault {
	f.kind = kind
	return &f
}

// Unwrap returns the error that the fault is a case of, if any.
func (f *Fault) Unwrap() error { return f.kind }

// Refuse returns a permanent Fault.
func Refuse(format string, args ...any) error { return refuse(nil, format, args...) }

func refuse(kind error, format string, args ...any) error {
	return &Fault{Message: fmt.Sprintf(format, args...), Permanent: true, kind: kind}
}

func stagingLost(format string, args ...any) error {
	return &Fault{Message: fmt.Sprintf(format, args...) + "; " + ErrStagingLost.Error(), kind: ErrStagingLost}
}

// Permanent reports whether trying again cannot help.
func Permanent(err error) bool {
	var fault *Fault
	return errors.As(err, &fault) && fault.Permanent || permanent.Is(err)
}

// BeforeQuotes cuts a database's message where it starts to quote something,
// which in a failed load may be a record's value.
func BeforeQuotes(message string) string {
	if i := strings.IndexAny(message, "'\"=\n"); i >= 0 {
		return strings.TrimSpace(message[:i]) + " …"
	}
	return message
}
