package tds

import (
	"fmt"
	"io"
	"strings"

	"github.com/hubweave/hubweave/pkg/sim/fabricsim/tsql"
)

// Kind tells requests apart.
type Kind int

// The kinds of request. A call of sp_executesql is a Batch with parameters.
const (
	Batch Kind = iota
	BulkLoad
	Begin
	Commit
	Rollback
)

// Request is a decoded message from a client.
type Request struct {
	Kind   Kind
	SQL    string         // of a Batch
	Params []tsql.Param   // of a Batch
	Rows   tsql.RowReader // of a BulkLoad, streamed from the connection
}

const (
	procedureByID = 0xFFFF
	executeSQLID  = 10
	// maxParameters counts the two that sp_executesql takes for itself.
	maxParameters = 2100
)

var transactionKinds = map[uint64]Kind{5: Begin, 7: Commit, 8: Rollback}

func clientError(number int32, format string, args ...any) error {
	return &tsql.Error{Number: number, Class: 16, Message: fmt.Sprintf(format, args...)}
}

func readRequest(m *message) (Request, error) {
	d := &decoder{r: m}
	if m.kind == packetBulkLoad {
		return readBulkLoad(d)
	}
	// The headers repeat what the session knows, such as its transaction.
	size := d.uint(4)
	if size < 4 {
		return Request{}, errProtocol
	}
	if d.bytes(size - 4); d.err != nil {
		return Request{}, d.err
	}
	switch m.kind {
	case packetBatch:
		text, err := io.ReadAll(m)
		return Request{SQL: decodeUTF16(text)}, err
	case packetRPC:
		return readCall(d, m.more)
	case packetTransaction:
		return readTransaction(d)
	}
	return Request{}, errProtocol
}

func readCall(d *decoder, more func() bool) (Request, error) {
	if length := d.uint(2); length != procedureByID {
		if name := decodeUTF16(d.bytes(2 * length)); !strings.EqualFold(name, "sp_executesql") {
			return Request{}, clientError(2812, "Could not find stored procedure '%s'.", name)
		}
	} else if id := d.uint(2); id != executeSQLID {
		return Request{}, clientError(2812, "Could not find stored procedure number %d.", id)
	}
	d.uint(2) // options

	var params []tsql.Param
	for d.err == nil && more() {
		if len(params) == maxParameters {
			return Request{}, clientError(8003, "The incoming request has too many parameters. "+
				"The server supports a maximum of %d parameters.", maxParameters)
		}
		name := d.text(1)
		if status := d.byte(); status != 0 {
			return Request{}, clientError(8162, "The parameter '%s' is not a plain input parameter.", name)
		}
		params = append(params, tsql.Param{Name: name, Value: d.value(d.typeInfo())})
	}
	if d.err != nil {
		return Request{}, d.err
	}
	// The statement comes first, then its declarations, which repeat the types.
	if len(params) > 0 {
		if statement, ok := params[0].Value.(string); ok {
			return Request{SQL: statement, Params: params[min(2, len(params)):]}, nil
		}
	}
	return Request{}, clientError(214, "Procedure expects parameter '@statement' of type 'ntext/nchar/nvarchar'.")
}

func readTransaction(d *decoder) (Request, error) {
	kind, supported := transactionKinds[d.uint(2)]
	if kind == Begin {
		d.byte() // the isolation level, which Fabric ignores
	}
	if !supported || d.text(1) != "" {
		return Request{}, clientError(15868, "Savepoints, and named or distributed transactions, are not supported.")
	}
	return Request{Kind: kind}, d.err
}

func readBulkLoad(d *decoder) (Request, error) {
	if d.byte() != tokenColumns {
		return Request{}, errProtocol
	}
	types := make([]typeInfo, d.uint(2))
	for i := range types {
		d.uint(4 + 2) // user type and flags
		types[i] = d.typeInfo()
		d.text(1) // the name, which INSERT BULK has already given
	}
	ended := false
	next := func() ([]any, error) {
		if ended {
			return nil, io.EOF
		}
		switch d.byte() {
		case tokenDone:
			ended = true
			return nil, io.EOF
		case tokenRow:
			row := make([]any, len(types))
			for i, t := range types {
				row[i] = d.value(t)
			}
			return row, d.err
		}
		return nil, errProtocol
	}
	return Request{Kind: BulkLoad, Rows: next}, d.err
}
