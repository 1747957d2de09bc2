package fabricsim

import (
	"cmp"
	"regexp"

	"github.com/hubweave/hubweave/pkg/sim/fabricsim/tds"
	"github.com/hubweave/hubweave/pkg/sim/fabricsim/tsql"
)

// usualErrors gives the text of an error number, and whether the server closes
// the connection after it.
var usualErrors = map[int]struct {
	text  string
	fatal bool
}{
	229:   {text: "The permission was denied on the object."},
	262:   {text: "CREATE permission denied in the database."},
	1205:  {text: "The transaction was deadlocked and has been chosen as the victim. Rerun the transaction."},
	1222:  {text: "Lock request time out period exceeded."},
	3961:  {text: "Snapshot isolation transaction failed because an object was modified by a DDL statement in another transaction."},
	6005:  {text: "SHUTDOWN is in progress.", fatal: true},
	13840: {text: "Access token couldn't be fetched for storage path."},
	18456: {text: "Could not login because the authentication failed.", fatal: true},
	24556: {text: "Snapshot isolation transaction aborted due to update conflict."},
	24706: {text: "Snapshot isolation transaction aborted due to update conflict."},
	24800: {text: "Unable to complete the action because this Fabric capacity is currently paused."},
	24801: {text: "Unable to complete the action because your organization's Fabric compute capacity has exceeded its limits."},
	24802: {text: "Unable to complete the action because this Fabric capacity is not active."},
	24804: {text: "The operation was interrupted by a system update.", fatal: true},
	40197: {text: "The service has encountered an error processing your request. Please try again.", fatal: true},
	40501: {text: "The service is currently busy. Retry the request after 10 seconds."},
	40613: {text: "The database is not currently available. Please retry the connection later.", fatal: true},
}

var (
	errDropped         = &tds.Hangup{}
	errSQLTokenExpired = &tds.Hangup{
		Last:  &tsql.Error{Number: 18456, Class: 14, Message: "Login failed for user '<token-identified principal>'. Token is expired."},
		State: 233,
	}
	errNoDatabase = sqlError(18456, "Login failed for user '<token-identified principal>'. "+
		"Reason: Authentication was successful, but the database was not found or you have insufficient permissions to connect to it.")
	// errPausedWhileRunning does not name its cause, as Fabric's does not.
	errPausedWhileRunning = sqlError(3617, "The statement was cancelled.")
)

// sqlError builds an error, with its usual text if message is empty.
func sqlError(number int, message string) error {
	usual := usualErrors[number]
	err := &tsql.Error{Number: int32(number), Class: 16, Message: cmp.Or(message, usual.text, "The request failed.")}
	if usual.fatal {
		return &tds.Hangup{Last: err, State: 1}
	}
	return err
}

// err returns what happens in place of the request, or nil if it is to run.
func (a Action) err() error {
	switch {
	case a.Drop:
		return errDropped
	case a.Fail != 0:
		return sqlError(a.Fail, a.Message)
	}
	return nil
}

var (
	quotedOrComment = regexp.MustCompile(`(?s)'[^']*'|"[^"]*"|\[(?:[^\]]|\]\])*\]|--[^\n]*|/\*.*?\*/`)
	createKeyword   = regexp.MustCompile(`(?i)\bcreate\b`)
	writeKeyword    = regexp.MustCompile(`(?i)\b(alter|drop|insert|update|delete|merge|truncate|into|grant|deny|revoke|exec|execute|sp_rename)\b`)
)

// refuseForViewer fails a batch that could change anything.
func refuseForViewer(batch string) error {
	switch code := quotedOrComment.ReplaceAllString(batch, " "); {
	case createKeyword.MatchString(code):
		return sqlError(262, "")
	case writeKeyword.MatchString(code):
		return sqlError(229, "")
	}
	return nil
}
