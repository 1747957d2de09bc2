package tds

import (
	"context"
	"crypto/tls"
	"encoding/binary"
	"net"
	"strings"
)

// PRELOGIN options.
const (
	optionVersion    = 0x00
	optionEncryption = 0x01
	optionMARS       = 0x04
	optionTraceID    = 0x05
	optionFedAuth    = 0x06
	endOfList        = 0xFF

	optionHeaderSize = 5
	traceIDSize      = 36
)

// Values of optionEncryption.
const (
	encryptOff      = 0
	encryptOn       = 1
	encryptRequired = 3
)

// productVersion is 12.0.2000, which Fabric reports.
var productVersion = []byte{12, 0, 0x07, 0xD0}

// prelogin agrees on options and returns the encrypted connection.
func (s *Server) prelogin(ctx context.Context, socket net.Conn) (*tls.Conn, error) {
	data, err := readMessage(socket, packetPrelogin)
	if err != nil {
		return nil, err
	}
	options := parseOptions(data)
	encryption, mars := options[optionEncryption], options[optionMARS]
	if len(options[optionTraceID]) != traceIDSize || len(encryption) != 1 || len(mars) > 0 && mars[0] != 0 {
		return nil, errProtocol
	}
	answer := byte(encryptOn)
	switch encryption[0] {
	case encryptOn, encryptRequired:
	case encryptOff:
		answer = encryptRequired
	default:
		return nil, errProtocol
	}
	out := newMessageWriter(socket, packetReply)
	out.write(encodeOptions([]option{
		{optionVersion, append(productVersion[:4:4], 0, 0)},
		{optionEncryption, []byte{answer}},
		{optionMARS, []byte{0}},
		{optionFedAuth, []byte{1}},
	}))
	if err := out.end(); err != nil {
		return nil, err
	}
	return s.handshake(ctx, socket)
}

func (s *Server) handshake(ctx context.Context, socket net.Conn) (*tls.Conn, error) {
	transport := &handshakeConn{Conn: socket}
	secure := tls.Server(transport, &tls.Config{
		Certificates: []tls.Certificate{*s.Certificate()},
		MaxVersion:   tls.VersionTLS12, // TLS 1.3 needs TDS 8
	})
	if err := secure.HandshakeContext(ctx); err != nil {
		return nil, err
	}
	transport.finished = true
	// TLS has no way to name an IP address.
	host, _, _ := strings.Cut(s.Name, `\`)
	if net.ParseIP(host) == nil && !strings.EqualFold(secure.ConnectionState().ServerName, host) {
		return nil, errProtocol
	}
	return secure, nil
}

type option struct {
	id    byte
	value []byte
}

func parseOptions(data []byte) map[byte][]byte {
	options := map[byte][]byte{}
	for list := data; len(list) >= optionHeaderSize && list[0] != endOfList; list = list[optionHeaderSize:] {
		options[list[0]], _ = field(data, int(binary.BigEndian.Uint16(list[1:])), int(binary.BigEndian.Uint16(list[3:])))
	}
	return options
}

func encodeOptions(options []option) []byte {
	var list, values []byte
	for _, o := range options {
		list = append(list, o.id)
		list = binary.BigEndian.AppendUint16(list, uint16(len(options)*optionHeaderSize+1+len(values)))
		list = binary.BigEndian.AppendUint16(list, uint16(len(o.value)))
		values = append(values, o.value...)
	}
	return append(append(list, endOfList), values...)
}

// handshakeConn carries TLS inside PRELOGIN messages until the handshake has
// finished, and is the bare socket from then on.
type handshakeConn struct {
	net.Conn
	finished bool
	unread   []byte
}

func (c *handshakeConn) Read(p []byte) (n int, err error) {
	if c.finished {
		return c.Conn.Read(p)
	}
	for len(c.unread) == 0 {
		if c.unread, err = readMessage(c.Conn, packetPrelogin); err != nil {
			return 0, err
		}
	}
	n = copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

func (c *handshakeConn) Write(p []byte) (int, error) {
	if c.finished {
		return c.Conn.Write(p)
	}
	out := newMessageWriter(c.Conn, packetPrelogin)
	out.write(p)
	return len(p), out.end()
}
