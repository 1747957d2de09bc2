package fabric

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	mssql "github.com/microsoft/go-mssqldb"

	"github.com/hubweave/hubweave/pkg/warehouse"
)

const (
	giveRole     = "give the service principal the Contributor role on the workspace"
	allowAPIs    = `turn on the tenant setting "Service principals can call Fabric public APIs" for it`
	allowOneLake = `turn on the tenant setting "Users can access data stored in OneLake with apps external to Fabric"`
	capacityOff  = "the Fabric capacity is paused; resume it in the Azure portal"
	capacityFull = "the Fabric capacity is overloaded and refuses new work; wait, or raise its size"

	// patient retries span about 25 seconds, brief ones under one.
	patient, brief = 8, 2
	// throttledPauses lengthens the wait for an overloaded capacity, to 15 seconds at first.
	throttledPauses = 150

	httpsPort = "port 443"
	sqlPort   = "port 1433 to the PowerBI and Sql service tags, since the login is redirected to another host"
)

// The kinds of fault that decide what becomes of a load.
var (
	errEveryPath   = errors.New("no other load path would fare better")
	errLakehouse   = fmt.Errorf("the target is a Lakehouse: %w", errEveryPath)
	errUnreachable = errors.New("a host gives no answer")
	errThrottled   = errors.New("the capacity is overloaded")
	errNoStorage   = errors.New("the warehouse has no storage token")
	errUnknown     = errors.New("the warehouse failed a load for a reason of its own")
)

// refuse returns a permanent fault of a kind.
func refuse(kind error, format string, args ...any) *warehouse.Fault {
	return warehouse.Fault{Permanent: true, Message: fmt.Sprintf(format, args...)}.Of(kind)
}

// sqlFaults says what to do about each error number that is known.
var sqlFaults = []struct {
	numbers []int32
	fault   warehouse.Fault
}{
	{[]int32{24556, 24706, 3961, 1205}, warehouse.Fault{Retries: patient, Undone: true, Message: "another transaction changed the same table"}},
	{[]int32{1222}, warehouse.Fault{Retries: brief, Undone: true, Message: "a long query or an idle Spark session holds a lock on the table; end it, or let it finish"}},
	{[]int32{40501, 40613}, warehouse.Fault{Retries: patient, Undone: true, Message: "Fabric is busy"}},
	{[]int32{24804, 6005, 40197}, warehouse.Fault{Retries: patient, Message: "Fabric interrupted the work for maintenance"}},
	{[]int32{2714, 15335, 15225, 15248}, warehouse.Fault{Retries: brief, Undone: true, Message: "someone else created or dropped an object of the same name"}},
	{[]int32{24801}, *warehouse.Fault{Retries: brief, Undone: true, Message: capacityFull}.Of(errThrottled)},
	{[]int32{24800, 24802}, warehouse.Fault{Permanent: true, Message: capacityOff}},
	{[]int32{13840}, *warehouse.Fault{Retries: patient, Undone: true, Message: "the warehouse has no token to read the uploaded files " +
		"as the service principal; this can last some minutes after its first use, and otherwise " + giveRole + ", and " + allowAPIs}.Of(errNoStorage)},
	// A new warehouse refuses logins for a while.
	{[]int32{18456, 4060}, warehouse.Fault{Retries: brief, Undone: true, Permanent: true, Message: "the warehouse refused the login; " +
		"check `warehouse` and `server`, " + giveRole + ", and " + allowAPIs}},
	{[]int32{229, 262, 2760, 3701, 15247}, warehouse.Fault{Permanent: true, Message: "permission denied; " + giveRole}},
	{[]int32{3729, 15336}, warehouse.Fault{Permanent: true, Message: "a schema-bound view or a security policy depends on the table, " +
		"so it cannot be replaced; remove the binding"}},
	{[]int32{2628, 8152}, warehouse.Fault{Permanent: true, Message: "a value is too long for its column"}},
}

// Explain names the cause and the fix of the SQL errors that are known.
func (e *Engine) Explain(err error) error {
	var server mssql.Error
	var fatal mssql.ServerError
	var stream mssql.StreamError
	var operation *net.OpError
	var network net.Error
	switch {
	case errors.As(err, &server):
		return e.explainServer(server)
	case untrusted(err), errors.As(err, &operation) && operation.Op == "dial":
		return unreachable(e.server, sqlPort, err)
	case errors.As(err, &fatal), errors.As(err, &stream), errors.As(err, &network), errors.Is(err, driver.ErrBadConn),
		errors.Is(err, sql.ErrConnDone), errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		e.closeIdle()
		return &warehouse.Fault{Retries: patient, Pause: e.pause, Message: fmt.Sprintf("the connection to %s broke: %v", e.server, err)}
	}
	return err
}

func (e *Engine) explainServer(server mssql.Error) error {
	for _, entry := range append([]mssql.Error{server}, server.All...) {
		if fault, known := e.faultOf(entry); known {
			fault.Message += fmt.Sprintf(" (Fabric error %d)", entry.Number)
			if fault.Pause = e.pause; errors.Is(&fault, errThrottled) {
				fault.Pause *= throttledPauses
			}
			return &fault
		}
	}
	return fmt.Errorf("%w (Fabric error %d)", server, server.Number)
}

// faultOf goes by the text where Fabric's number is undocumented or has several meanings.
func (e *Engine) faultOf(entry mssql.Error) (warehouse.Fault, bool) {
	text := warehouse.BeforeQuotes(entry.Message) // a record's value must not decide
	switch login := entry.Number == 18456; {
	case login && (entry.State == 233 || strings.Contains(entry.Message, "is expired")):
		e.principal.forget()
		e.closeIdle()
		return warehouse.Fault{Retries: patient, Undone: true, Message: "the warehouse holds even a new token to have expired"}, true
	case strings.Contains(text, "system limit"), login && strings.Contains(entry.Message, "system limit"):
		return warehouse.Fault{Permanent: true, Message: "the workspace has reached a system limit; keep it to 40 warehouses " +
			"and SQL endpoints, and the service principal to fewer Entra groups"}, true
	case strings.Contains(text, "limit") && strings.Contains(text, " 724"):
		return warehouse.Fault{Retries: patient, Undone: true, Message: "all 724 connections of the workspace are in use; close idle ones"}, true
	case entry.Number == 368: // what a Lakehouse and a read-only role have in common
		return warehouse.Fault{Permanent: true, Message: fmt.Sprintf("%q is a Lakehouse, or may only be read; name a Warehouse in `warehouse`, and %s",
			e.name, giveRole)}, true
	}
	for _, known := range sqlFaults {
		if slices.Contains(known.numbers, entry.Number) {
			return known.fault, true
		}
	}
	return warehouse.Fault{}, false
}

// explainLoad is Explain for statements whose errors may quote a record's value.
func (e *Engine) explainLoad(err error) error {
	var fault *warehouse.Fault
	if err == nil || errors.As(err, &fault) {
		return err
	}
	err = e.Explain(err)
	var unknown mssql.Error
	if !errors.As(err, &unknown) {
		return err
	}
	fault = &warehouse.Fault{Message: fmt.Sprintf("%s (Fabric error %d)", warehouse.BeforeQuotes(unknown.Message), unknown.Number)}
	const noSuchTable, cancelled, fatal = 208, 3617, 20
	if unknown.Number == noSuchTable || unknown.Number == cancelled || unknown.Class >= fatal {
		return fault
	}
	return fault.Of(errUnknown)
}

// untrusted goes by the text, because drivers flatten the errors of a handshake.
func untrusted(err error) bool { return strings.Contains(err.Error(), "x509: ") }

// unreachable explains why a host gave no answer at all.
func unreachable(host, port string, err error) *warehouse.Fault {
	cause, _, _ := strings.Cut(err.Error(), "\n")
	if untrusted(err) {
		return refuse(errUnreachable, "the certificate of %s is not trusted (%s); if a proxy inspects TLS, name its authority in `ca_file`", host, cause)
	}
	message := fmt.Sprintf("cannot reach %s (%s); check the address, and that the firewall allows %s", host, cause, port)
	if strings.HasPrefix(strings.TrimPrefix(host, "https://"), "localhost:") { // as the sandbox spells its addresses
		message = fmt.Sprintf("cannot reach %s (%s); is `hubweave sandbox` running?", host, cause)
	}
	return warehouse.Fault{Retries: brief, Undone: true, Message: message}.Of(errUnreachable)
}

func passing(status int) bool {
	return status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status >= http.StatusInternalServerError
}

// worthRetrying decides for every HTTP request.
func worthRetrying(response *http.Response, err error) bool {
	var fault *warehouse.Fault
	if err != nil {
		return !untrusted(err) && !errors.As(err, &fault)
	}
	return passing(response.StatusCode)
}

// refusal is an HTTP error reply, from the REST API or from OneLake.
type refusal struct {
	status int
	code   string
	fault  *warehouse.Fault
}

func (r *refusal) Error() string { return r.fault.Message }
func (r *refusal) Unwrap() error { return r.fault }

// refused explains a reply. denied is the fix for a lack of permission.
func refused(action string, status int, code, denied string) *refusal {
	fault := &warehouse.Fault{Permanent: !passing(status)}
	switch {
	case code == "CapacityNotActive":
		fault = refuse(errEveryPath, capacityOff)
	case code == "CapacityLimitExceeded":
		fault.Message, fault.Permanent = capacityFull, false
	case code == "ItemDisplayNameNotAvailableYet":
		fault.Message, fault.Permanent = "a deleted item holds the name for some minutes; wait, or set another `staging_lakehouse`", false
	case code == "WorkspaceItemsLimitExceeded":
		fault.Message = "the workspace is full; name a Lakehouse that exists in `staging_lakehouse`"
	case status == http.StatusUnauthorized, status == http.StatusForbidden, code == "InsufficientPrivileges":
		fault.Message = denied
	default:
		fault.Message = "Fabric refused"
	}
	fault.Message = fmt.Sprintf("cannot %s: %s (HTTP %s)", action, fault.Message, strings.TrimSpace(fmt.Sprint(status, " ", code)))
	return &refusal{status: status, code: code, fault: fault}
}

// explainHTTP explains what an Azure client returned.
func explainHTTP(action, host, denied string, err error) error {
	var fault *warehouse.Fault
	var reply *azcore.ResponseError
	switch {
	case err == nil, errors.Is(err, context.Canceled):
		return err
	case errors.As(err, &fault):
		return fault
	case errors.As(err, &reply):
		return refused(action, reply.StatusCode, reply.ErrorCode, denied)
	}
	return unreachable(host, httpsPort, err)
}

// answered reports whether err is a reply with one of the statuses.
func answered(err error, statuses ...int) bool {
	var reply *refusal
	return errors.As(err, &reply) && slices.Contains(statuses, reply.status)
}
