package tds

import (
	"context"
	"errors"
	"fmt"

	"github.com/hubweave/hubweave/pkg/sim/fabricsim/tsql"
)

// Tokens of a reply.
const (
	tokenReturnStatus = 0x79
	tokenColumns      = 0x81
	tokenError        = 0xAA
	tokenInfo         = 0xAB
	tokenLoginAck     = 0xAD
	tokenFeatureAck   = 0xAE
	tokenRow          = 0xD1
	tokenEnvChange    = 0xE3
	tokenFedAuthInfo  = 0xEE
	tokenDone         = 0xFD
	tokenDoneProc     = 0xFE
	tokenDoneInProc   = 0xFF
)

// Kinds of ENVCHANGE.
const (
	envDatabase   = 1
	envPacketSize = 4
	envCollation  = 7
	envBegin      = 8
	envCommit     = 9
	envRollback   = 10
	envReset      = 18
	envRouting    = 20
)

// Status bits of a DONE.
const (
	doneMore      = 0x01
	doneError     = 0x02
	doneCount     = 0x10
	doneAttention = 0x20
)

// reply writes the replies of one connection. It is a tsql.Sink.
type reply struct {
	out         *messageWriter
	inProcedure bool
	types       []typeInfo // of the result set that is open
	row         []byte
}

// token writes a token that starts with its length.
func (r *reply) token(id byte, body []byte) {
	r.out.write(append(le.AppendUint16([]byte{id}, uint16(len(body))), body...))
}

func (r *reply) changeText(kind byte, value string) {
	r.token(tokenEnvChange, append(appendText([]byte{kind}, value, 1), 0))
}

func (r *reply) changeBytes(kind byte, value, old []byte) {
	body := append([]byte{kind, byte(len(value))}, value...)
	r.token(tokenEnvChange, append(append(body, byte(len(old))), old...))
}

func (r *reply) message(id byte, m *tsql.Error, state uint8) {
	body := appendText(append(le.AppendUint32(nil, uint32(m.Number)), state, m.Class), m.Message, 2)
	body = append(body, 0, 0)             // no server name, no procedure name
	r.token(id, le.AppendUint32(body, 1)) // the line
}

func (r *reply) done(id byte, status uint16, rows int64) {
	const commandSelect = 0xC1
	var command uint16
	if r.types != nil {
		command, r.types = commandSelect, nil
	}
	r.out.write(le.AppendUint64(le.AppendUint16(le.AppendUint16([]byte{id}, status), command), uint64(rows)))
}

func (r *reply) Columns(columns []tsql.Column) error {
	r.types = make([]typeInfo, len(columns))
	b := le.AppendUint16([]byte{tokenColumns}, uint16(len(columns)))
	for i, column := range columns {
		var flags uint16
		if column.Nullable {
			flags = 1
		}
		r.types[i] = wireType(column.Type)
		b = le.AppendUint16(le.AppendUint32(b, 0), flags)
		b = appendText(r.types[i].appendTo(b), column.Name, 1)
	}
	r.out.write(b)
	return r.out.err
}

func (r *reply) Row(values []any) error {
	r.row = append(r.row[:0], tokenRow)
	for i, value := range values {
		var fits bool
		if r.row, fits = r.types[i].appendValue(r.row, value); !fits {
			return fmt.Errorf("the %T in column %d does not fit the column's type", value, i+1)
		}
	}
	r.out.write(r.row)
	return r.out.err
}

func (r *reply) Done(rows int64) error {
	id := byte(tokenDone)
	if r.inProcedure {
		id = tokenDoneInProc
	}
	if rows < 0 {
		r.done(id, doneMore, 0)
	} else {
		r.done(id, doneMore|doneCount, rows)
	}
	return r.out.err
}

func (r *reply) Info(message *tsql.Error) error {
	r.message(tokenInfo, message, 1)
	return r.out.err
}

func (r *reply) Transaction(change tsql.TxChange, id uint64) error {
	descriptor := le.AppendUint64(nil, id)
	switch change {
	case tsql.TxBegin:
		r.changeBytes(envBegin, descriptor, nil)
	case tsql.TxCommit:
		r.changeBytes(envCommit, nil, descriptor)
	case tsql.TxRollback:
		r.changeBytes(envRollback, nil, descriptor)
	}
	return r.out.err
}

func (r *reply) acknowledgeReset() { r.changeBytes(envReset, nil, nil) }

func (r *reply) acknowledgeAttention() error {
	r.done(tokenDone, doneAttention, 0)
	return r.out.end()
}

// finish ends the reply to a request with this outcome. It returns an error if
// the connection is to be closed.
func (r *reply) finish(outcome error) error {
	var (
		hangup  *Hangup
		failure *tsql.Error
		status  uint16 = doneError
	)
	switch {
	case outcome == nil:
		status = 0
	case errors.As(outcome, &hangup):
		if hangup.Last == nil {
			return hangup
		}
		r.message(tokenError, hangup.Last, hangup.State)
	case errors.As(outcome, &failure):
		r.message(tokenError, failure, 1)
	case errors.Is(outcome, context.Canceled):
		return nil // the acknowledgement of the attention ends this reply
	default:
		r.message(tokenError, &tsql.Error{Number: 50000, Class: 16, Message: "emulator fault: " + outcome.Error()}, 1)
	}
	id := byte(tokenDone)
	if r.inProcedure {
		id = tokenDoneProc
		if outcome == nil {
			r.out.write([]byte{tokenReturnStatus, 0, 0, 0, 0})
		}
	}
	r.done(id, status, 0)
	if err := r.out.end(); err != nil || hangup == nil {
		return err
	}
	return hangup
}
