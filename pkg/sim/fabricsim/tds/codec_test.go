package tds

import (
	"bytes"
	"io"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/sim/fabricsim/tsql"
)

func TestExtremeValuesRoundTrip(t *testing.T) {
	for sqlType, value := range map[tsql.Type]any{
		{Kind: tsql.BigInt}:                            int64(-1 << 63),
		{Kind: tsql.Decimal, Precision: 9}:             "999999999",
		{Kind: tsql.Decimal, Precision: 19, Scale: 19}: "-0.9999999999999999999",
		{Kind: tsql.Decimal, Precision: 38}:            "99999999999999999999999999999999999999",
		{Kind: tsql.DateTime2, Scale: 6}:               time.Date(9999, 12, 31, 23, 59, 59, 999999000, time.UTC),
		{Kind: tsql.DateTime2}:                         time.Date(1969, 12, 31, 23, 59, 59, 0, time.UTC),
		{Kind: tsql.VarChar, Length: 5}:                "\x00😀",
		{Kind: tsql.VarBinary, Length: tsql.Max}:       []byte{},
	} {
		wire := wireType(sqlType)
		data, fits := wire.appendValue(wire.appendTo(nil), value)
		require.True(t, fits, value)
		d := decoder{r: bytes.NewReader(data)}
		require.Equal(t, value, d.value(d.typeInfo()))
		require.NoError(t, d.err)
	}
}

func TestAValueThatDoesNotFitIsNeverCut(t *testing.T) {
	for sqlType, value := range map[tsql.Type]any{
		{Kind: tsql.SmallInt}:                        int64(32768),
		{Kind: tsql.VarChar, Length: 2}:              "abc",
		{Kind: tsql.Decimal, Precision: 5, Scale: 2}: "1.5",
		{Kind: tsql.Int}:                             "1",
	} {
		_, fits := wireType(sqlType).appendValue(nil, value)
		require.False(t, fits, value)
	}
}

func TestMessagesSpanPackets(t *testing.T) {
	const payload = minPacketSize - headerSize
	for _, size := range []int{0, 1, payload, payload + 1, 3 * payload} {
		var wire bytes.Buffer
		sent := bytes.Repeat([]byte{7}, size)
		out := newMessageWriter(&wire, packetLogin)
		out.write(sent)
		require.NoError(t, out.end())

		_, err := readMessage(io.LimitReader(bytes.NewReader(wire.Bytes()), int64(wire.Len()-1)), packetLogin)
		require.ErrorIs(t, err, errProtocol)
		received, err := readMessage(&wire, packetLogin)
		require.NoError(t, err)
		require.Equal(t, sent, received)
	}
}

func TestDamagedCallsAreRefusedOrRead(t *testing.T) {
	call := []byte{4, 0, 0, 0, 0xFF, 0xFF, executeSQLID, 0, 0, 0}
	for _, p := range []struct {
		kind  tsql.Kind
		value any
	}{{tsql.VarChar, "SELECT 1"}, {tsql.VarChar, ""}, {tsql.Decimal, "1"}, {tsql.DateTime2, time.Time{}}} {
		wire := wireType(tsql.Type{Kind: p.kind})
		call, _ = wire.appendValue(wire.appendTo(append(call, 0, 0)), p.value)
	}
	read := func(data []byte) (Request, error) {
		return readRequest(&message{packet: packet{packetRPC, statusLast, data}})
	}
	request, err := read(call)
	require.NoError(t, err)
	require.Equal(t, Request{SQL: "SELECT 1", Params: []tsql.Param{{Value: "1"}, {Value: time.Time{}}}}, request)

	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		damaged := bytes.Clone(call)
		damaged[random.IntN(len(damaged))] = byte(random.Uint32())
		require.NotPanics(t, func() { _, _ = read(damaged) }, "% x", damaged)
	}
}
