package tds

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"strconv"
	"strings"
)

const version74 = 0x74000004

// Offsets in a LOGIN7 message.
const (
	loginVersion    = 4
	loginPacketSize = 8
	loginFlags3     = 27
	loginServerName = 52
	loginExtension  = 56
	loginDatabase   = 68
	loginFixedSize  = 94
)

const (
	flagExtension  = 0x10
	featureFedAuth = 0x02

	libraryToken = 1 // the token comes with LOGIN7
	libraryADAL  = 2 // the client waits to be told which token to get
)

type loginRequest struct {
	packetSize       int
	server, database string
	fedAuth          []byte
}

// login returns the client's session, or none if it was refused or routed on.
func (s *Server) login(ctx context.Context, r io.Reader, out *reply) (Session, error) {
	data, err := readMessage(r, packetLogin)
	if err != nil {
		return nil, err
	}
	request, ok := parseLogin(data)
	if !ok || !strings.EqualFold(request.server, s.Name) {
		return nil, errProtocol
	}
	if s.Route != nil {
		if route, ok := s.Route(); ok {
			out.acknowledgeLogin()
			out.route(route)
			return nil, out.finish(nil)
		}
	}
	token, err := s.obtainToken(r, out, request.fedAuth)
	if err != nil {
		return nil, err
	}
	session, err := s.Login(ctx, request.database, token)
	if err != nil {
		return nil, out.finish(err)
	}
	size := min(max(request.packetSize, minPacketSize), maxPacketSize)
	out.changeText(envDatabase, request.database)
	out.changeBytes(envCollation, collation, nil)
	out.acknowledgeLogin()
	out.out.write([]byte{tokenFeatureAck, featureFedAuth, 0, 0, 0, 0, endOfList})
	out.changeText(envPacketSize, strconv.Itoa(size))
	err = out.finish(nil)
	out.out.packetSize = size
	return session, err
}

func parseLogin(data []byte) (request loginRequest, ok bool) {
	if len(data) < loginFixedSize || le.Uint32(data[loginVersion:]) != version74 {
		return request, false
	}
	variable := func(at, unit int) []byte {
		value, _ := field(data, int(le.Uint16(data[at:])), unit*int(le.Uint16(data[at+2:])))
		return value
	}
	request = loginRequest{
		packetSize: int(le.Uint32(data[loginPacketSize:])),
		server:     decodeUTF16(variable(loginServerName, 2)),
		database:   decodeUTF16(variable(loginDatabase, 2)),
	}
	pointer := variable(loginExtension, 1)
	if data[loginFlags3]&flagExtension == 0 || len(pointer) < 4 {
		return request, true
	}
	features := decoder{r: io.NewSectionReader(bytes.NewReader(data), int64(le.Uint32(pointer)), int64(len(data)))}
	for id := features.byte(); id != endOfList && features.err == nil; id = features.byte() {
		if value := features.bytes(features.uint(4)); id == featureFedAuth {
			request.fedAuth = value
		}
	}
	return request, features.err == nil
}

// obtainToken gets the access token in the way that the FEDAUTH feature names.
// A login without that feature has no way.
func (s *Server) obtainToken(r io.Reader, out *reply, feature []byte) (string, error) {
	d := decoder{r: bytes.NewReader(feature)}
	switch d.byte() >> 1 {
	case libraryToken:
	case libraryADAL:
		if err := out.askForToken(s.STS, s.SPN); err != nil {
			return "", err
		}
		data, err := readMessage(r, packetToken)
		if err != nil {
			return "", err
		}
		d = decoder{r: bytes.NewReader(data)}
		d.uint(4) // the length of all that follows
	default:
		return "", errProtocol
	}
	token := d.bytes(d.uint(4))
	return decodeUTF16(token), d.err
}

func (r *reply) acknowledgeLogin() {
	const interfaceTSQL = 1
	body := binary.BigEndian.AppendUint32([]byte{interfaceTSQL}, version74)
	r.token(tokenLoginAck, append(appendText(body, "Microsoft SQL Server", 1), productVersion...))
}

func (r *reply) route(to Route) {
	const protocolTCP = 0
	target := appendText(le.AppendUint16([]byte{protocolTCP}, to.Port), to.Server, 2)
	body := append(le.AppendUint16([]byte{envRouting}, uint16(len(target))), target...)
	r.token(tokenEnvChange, le.AppendUint16(body, 0))
}

// askForToken sends FEDAUTHINFO: a table of entries, then the values they point to.
func (r *reply) askForToken(sts, spn string) error {
	const entrySize = 9
	entries := []string{sts, spn} // their ids are 1 and 2
	table, values := le.AppendUint32(nil, uint32(len(entries))), []byte{}
	for i, entry := range entries {
		value := encodeUTF16(entry)
		table = le.AppendUint32(append(table, byte(i+1)), uint32(len(value)))
		table = le.AppendUint32(table, uint32(4+len(entries)*entrySize+len(values)))
		values = append(values, value...)
	}
	r.out.write(le.AppendUint32([]byte{tokenFedAuthInfo}, uint32(len(table)+len(values))))
	r.out.write(append(table, values...))
	return r.out.end()
}
