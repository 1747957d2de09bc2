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
)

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
	{[]int32{24801}, warehouse.Fault{Undone: true, Message: capacityFull}},
	{[]int32{24800, 24802}, warehouse.Fault{Permanent: true, Message: capacityOff}},
	{[]int32{13840}, warehouse.Fault{Retries: patient, Undone: true, Message: "the warehouse has no token to read the uploaded files " +
		"as the service principal; this can last some minutes after its first use, and otherwise " + giveRole}},
	// A new warehouse refuses logins for a while.
	{[]int32{18456, 4060}, warehouse.Fault{Retries: brief, Undone: true, Permanent: true, Message: "the warehouse refused the login; " +
		"check `warehouse` and `server`, " + giveRole + ", and " + allowAPIs}},
	{[]int32{229, 262, 368, 2760, 3701, 15247}, warehouse.Fault{Permanent: true, Message: "permission denied; " + giveRole}},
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
		return explainNumbers(server)
	case untrusted(err), errors.As(err, &operation) && operation.Op == "dial":
		return unreachable(e.server, err)
	case errors.As(err, &fatal), errors.As(err, &stream), errors.As(err, &network), errors.Is(err, driver.ErrBadConn),
		errors.Is(err, sql.ErrConnDone), errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return &warehouse.Fault{Retries: patient, Message: fmt.Sprintf("the connection to %s broke: %v", e.server, err)}
	}
	return err
}

func explainNumbers(server mssql.Error) error {
	for _, entry := range append([]mssql.Error{server}, server.All...) {
		for _, known := range sqlFaults {
			if slices.Contains(known.numbers, entry.Number) {
				known.fault.Message += fmt.Sprintf(" (Fabric error %d)", entry.Number)
				return &known.fault
			}
		}
	}
	return fmt.Errorf("%w (Fabric error %d)", server, server.Number)
}

// untrusted goes by the text, because drivers flatten the errors of a handshake.
func untrusted(err error) bool { return strings.Contains(err.Error(), "x509: ") }

// unreachable explains why a host gave no answer at all.
func unreachable(host string, err error) error {
	cause, _, _ := strings.Cut(err.Error(), "\n")
	if untrusted(err) {
		return warehouse.Refuse("the certificate of %s is not trusted (%s); if a proxy inspects TLS, name its authority in `ca_file`", host, cause)
	}
	return &warehouse.Fault{Retries: brief, Undone: true,
		Message: fmt.Sprintf("cannot reach %s (%s); check the address, and that the firewall allows ports 443 and 1433", host, cause)}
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
		fault.Message, fault.Permanent = capacityOff, true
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
	return unreachable(host, err)
}

// answered reports whether err is a reply with one of the statuses.
func answered(err error, statuses ...int) bool {
	var reply *refusal
	return errors.As(err, &reply) && slices.Contains(statuses, reply.status)
}
