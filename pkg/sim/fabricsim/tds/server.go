// Package tds is the server side of TDS 7.4, as a Fabric Warehouse speaks it:
// TLS inside the PRELOGIN exchange, routing, federated login, then batches,
// sp_executesql, transaction-manager requests and bulk loads.
//
// A client that breaks the protocol is dropped without a word, as Fabric does.
package tds

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"sync"

	"github.com/hubweave/hubweave/pkg/sim/fabricsim/tsql"
)

// Server is one hop of a SQL endpoint.
type Server struct {
	// Name is what clients must call the server, in LOGIN7 and in TLS.
	Name string
	// SPN and STS tell a client which token to get, and where.
	SPN, STS string
	// Certificate is asked at each handshake.
	Certificate func() *tls.Certificate
	// Route, if set, may send a client on before it is asked for a token.
	Route func() (Route, bool)
	// Login opens a session. Its errors are treated as those of Session.Serve.
	Login func(ctx context.Context, database, token string) (Session, error)
}

// Route is the next hop of a login.
type Route struct {
	Server string // host\instance
	Port   uint16
}

// Session serves the requests of one connection, one at a time.
type Session interface {
	// Serve runs a request. ctx ends if the client cancels it or leaves. A
	// *Hangup ends the connection; any other error is sent to the client.
	Serve(ctx context.Context, r Request, reply tsql.Sink) error
	// Reset comes before a request that carries the reset bit.
	Reset() error
	Close() error
}

// Hangup is an error that closes the connection, after sending Last if set.
type Hangup struct {
	Last  *tsql.Error
	State uint8
}

func (h *Hangup) Error() string {
	if h.Last == nil {
		return "connection dropped"
	}
	return h.Last.Error()
}

var errProtocol = errors.New("the client broke the TDS protocol")

// Serve accepts connections until l is closed, and returns when they have all
// ended, as they do with ctx.
func (s *Server) Serve(ctx context.Context, l net.Listener) error {
	var connections sync.WaitGroup
	defer connections.Wait()
	for {
		socket, err := l.Accept()
		if errors.Is(err, net.ErrClosed) {
			return nil
		}
		if err != nil {
			return err
		}
		// However a connection ends, there is nobody left to tell.
		connections.Go(func() { _ = s.serveSocket(ctx, socket) })
	}
}

func (s *Server) serveSocket(ctx context.Context, socket net.Conn) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = socket.Close() })

	secure, err := s.prelogin(ctx, socket)
	if err != nil {
		return err
	}
	out := &reply{out: newMessageWriter(secure, packetReply)}
	session, err := s.login(ctx, secure, out)
	if session == nil {
		return err
	}
	if err == nil {
		packets := make(chan incoming, 16)
		go func() {
			defer cancel()
			receive(ctx, secure, packets)
		}()
		err = serveRequests(packets, session, out)
	}
	return errors.Join(err, session.Close())
}

// incoming is a packet, with the context of the request that it belongs to.
type incoming struct {
	packet
	ctx context.Context
}

// receive reads ahead of the request that is running, which is how an
// attention or a closed socket can cancel it.
func receive(ctx context.Context, r io.Reader, packets chan<- incoming) {
	defer close(packets)
	var request struct {
		ctx    context.Context
		cancel context.CancelFunc
	}
	request.ctx, request.cancel = context.WithCancel(ctx)
	for first := true; ; {
		p, err := readPacket(r)
		if err != nil {
			return
		}
		// A new message is an attention, or shows that the last request is over.
		if first {
			request.cancel()
			request.ctx, request.cancel = context.WithCancel(ctx)
		}
		first = p.last()
		select {
		case packets <- incoming{p, request.ctx}:
		case <-ctx.Done():
			return
		}
	}
}

func serveRequests(packets <-chan incoming, session Session, out *reply) error {
	next := func() (packet, error) {
		if p, ok := <-packets; ok {
			return p.packet, nil
		}
		return packet{}, io.ErrUnexpectedEOF
	}
	for first := range packets {
		var err error
		if first.kind == packetAttention {
			err = out.acknowledgeAttention()
		} else {
			err = serveRequest(first.ctx, &message{packet: first.packet, next: next}, session, out)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func serveRequest(ctx context.Context, m *message, session Session, out *reply) error {
	out.inProcedure = m.kind == packetRPC
	if m.status&statusReset != 0 {
		if err := session.Reset(); err != nil {
			return err
		}
		out.acknowledgeReset()
	}
	request, err := readRequest(m)
	if err == nil {
		err = session.Serve(ctx, request, out)
	}
	// A client reads no reply until it has sent all of its request.
	if _, unread := io.Copy(io.Discard, m); unread != nil || errors.Is(err, errProtocol) {
		return errors.Join(err, unread)
	}
	return out.finish(err)
}
