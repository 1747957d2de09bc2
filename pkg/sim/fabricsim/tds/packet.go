package tds

import (
	"encoding/binary"
	"io"
)

// Packet types.
const (
	packetBatch       = 0x01
	packetRPC         = 0x03
	packetReply       = 0x04
	packetAttention   = 0x06
	packetBulkLoad    = 0x07
	packetToken       = 0x08
	packetTransaction = 0x0E
	packetLogin       = 0x10
	packetPrelogin    = 0x12
)

const (
	statusLast  = 0x01
	statusReset = 0x08

	headerSize    = 8
	minPacketSize = 512
	maxPacketSize = 16383 // on an encrypted connection
)

type packet struct {
	kind, status byte
	data         []byte
}

func (p packet) last() bool { return p.status&statusLast != 0 }

func readPacket(r io.Reader) (packet, error) {
	var header [headerSize]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return packet{}, err
	}
	size := int(binary.BigEndian.Uint16(header[2:]))
	if size < headerSize {
		return packet{}, errProtocol
	}
	p := packet{kind: header[0], status: header[1], data: make([]byte, size-headerSize)}
	_, err := io.ReadFull(r, p.data)
	return p, err
}

// message streams the data of one message, starting from its first packet.
type message struct {
	packet
	next func() (packet, error)
	err  error
}

// more reports whether there is data left to read.
func (m *message) more() bool {
	for len(m.data) == 0 && !m.last() && m.err == nil {
		kind := m.kind
		if m.packet, m.err = m.next(); m.err != nil || m.kind != kind {
			m.data, m.err = nil, errProtocol
		}
	}
	return len(m.data) > 0
}

func (m *message) Read(p []byte) (int, error) {
	if m.more() {
		n := copy(p, m.data)
		m.data = m.data[n:]
		return n, nil
	}
	if m.err != nil {
		return 0, m.err
	}
	return 0, io.EOF
}

// readMessage reads a whole message of the login, which must be of this kind.
func readMessage(r io.Reader, kind byte) ([]byte, error) {
	const limit = 128 << 10
	m := &message{packet: packet{kind: kind}, next: func() (packet, error) { return readPacket(r) }}
	data, err := io.ReadAll(io.LimitReader(m, limit))
	if len(data) == limit {
		return nil, errProtocol
	}
	return data, err
}

// messageWriter cuts messages into packets. Its first error sticks.
type messageWriter struct {
	w          io.Writer
	packetSize int
	packet     []byte
	err        error
}

func newMessageWriter(w io.Writer, kind byte) *messageWriter {
	return &messageWriter{w: w, packetSize: minPacketSize, packet: []byte{kind, 0, 0, 0, 0, 0, 1, 0}}
}

func (m *messageWriter) write(data []byte) {
	for len(data) > 0 {
		if len(m.packet) == m.packetSize {
			m.send(0)
		}
		n := min(len(data), m.packetSize-len(m.packet))
		m.packet, data = append(m.packet, data[:n]...), data[n:]
	}
}

// end sends what is left as the message's last packet.
func (m *messageWriter) end() error {
	m.send(statusLast)
	m.packet[6] = 1
	return m.err
}

func (m *messageWriter) send(status byte) {
	m.packet[1] = status
	binary.BigEndian.PutUint16(m.packet[2:], uint16(len(m.packet)))
	if m.err == nil {
		_, m.err = m.w.Write(m.packet)
	}
	m.packet = m.packet[:headerSize]
	m.packet[6]++ // the packet's number within its message
}
