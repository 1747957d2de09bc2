package tds

import (
	"math"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/hubweave/hubweave/pkg/sim/fabricsim/tsql"
)

var plainTypes = map[tsql.Kind]typeInfo{
	tsql.Bit:              {id: typeBitN, size: 1},
	tsql.SmallInt:         {id: typeIntN, size: 2},
	tsql.Int:              {id: typeIntN, size: 4},
	tsql.BigInt:           {id: typeIntN, size: 8},
	tsql.Real:             {id: typeFloatN, size: 4},
	tsql.Float:            {id: typeFloatN, size: 8},
	tsql.Date:             {id: typeDate},
	tsql.UniqueIdentifier: {id: typeGUID, size: 16},
}

// wireType says how a column travels. A varchar(n) holds n bytes of UTF-8,
// which take at most 2n as UTF-16.
func wireType(t tsql.Type) typeInfo {
	variable := func(id byte, size int) typeInfo {
		if size <= 0 || size > maxShortSize {
			size = sizeMax
		}
		return typeInfo{id: id, size: size}
	}
	switch t.Kind {
	case tsql.VarChar:
		return variable(typeNVarChar, 2*t.Length)
	case tsql.VarBinary:
		return variable(typeVarBinary, t.Length)
	case tsql.Decimal:
		longer, _ := slices.BinarySearch([]int{9, 19, 28}, t.Precision)
		return typeInfo{id: typeDecimalN, size: 5 + 4*longer, precision: byte(t.Precision), scale: byte(t.Scale)}
	case tsql.Time:
		return typeInfo{id: typeTime, scale: byte(t.Scale)}
	case tsql.DateTime2:
		return typeInfo{id: typeDateTime2, scale: byte(t.Scale)}
	}
	return plainTypes[t.Kind]
}

func (t typeInfo) appendTo(b []byte) []byte {
	b = append(b, t.id)
	switch t.id {
	case typeDate:
		return b
	case typeTime, typeDateTime2:
		return append(b, t.scale)
	case typeDecimalN:
		return append(b, byte(t.size), t.precision, t.scale)
	case typeVarBinary:
		return le.AppendUint16(b, uint16(t.size))
	case typeNVarChar:
		return append(le.AppendUint16(b, uint16(t.size)), collation...)
	}
	return append(b, byte(t.size))
}

// appendValue appends a value, and reports whether it fits the type.
func (t typeInfo) appendValue(b []byte, value any) ([]byte, bool) {
	switch v := value.(type) {
	case nil:
		return t.appendNull(b), true
	case bool:
		if v {
			return append(b, 1, 1), t.id == typeBitN
		}
		return append(b, 1, 0), t.id == typeBitN
	case int64:
		if t.id == typeIntN {
			unused := 64 - 8*t.size
			return appendUint(append(b, byte(t.size)), uint64(v), t.size), v<<unused>>unused == v
		}
	case float64:
		if t.size == 4 {
			return le.AppendUint32(append(b, 4), math.Float32bits(float32(v))), t.id == typeFloatN
		}
		return le.AppendUint64(append(b, 8), math.Float64bits(v)), t.id == typeFloatN
	case time.Time:
		return t.appendTime(b, v)
	case []byte:
		if t.id == typeVarBinary {
			return t.appendVariable(b, v)
		}
	case string:
		return t.appendString(b, v)
	}
	return b, false
}

func (t typeInfo) appendNull(b []byte) []byte {
	switch {
	case t.size == sizeMax:
		return le.AppendUint64(b, nullPLP)
	case t.id == typeNVarChar || t.id == typeVarBinary:
		return le.AppendUint16(b, nullShort)
	}
	return append(b, 0)
}

func (t typeInfo) appendVariable(b, data []byte) ([]byte, bool) {
	if t.size != sizeMax {
		return append(le.AppendUint16(b, uint16(len(data))), data...), len(data) <= t.size
	}
	b = le.AppendUint64(b, uint64(len(data)))
	for chunk := range slices.Chunk(data, maxShortSize) {
		b = append(le.AppendUint32(b, uint32(len(chunk))), chunk...)
	}
	return le.AppendUint32(b, 0), true
}

func (t typeInfo) appendString(b []byte, text string) ([]byte, bool) {
	switch t.id {
	case typeNVarChar:
		return t.appendVariable(b, encodeUTF16(text))
	case typeGUID:
		id, err := uuid.Parse(text)
		return append(append(b, 16), swapGUID(id[:])...), err == nil
	case typeDecimalN:
		_, decimals, _ := strings.Cut(text, ".")
		n, ok := new(big.Int).SetString(strings.Replace(text, ".", "", 1), 10)
		if !ok || len(decimals) != int(t.scale) || n.BitLen() > 8*(t.size-1) {
			return b, false
		}
		magnitude, sign := n.FillBytes(make([]byte, t.size-1)), byte(1)
		slices.Reverse(magnitude)
		if n.Sign() < 0 {
			sign = 0
		}
		return append(append(b, byte(t.size), sign), magnitude...), true
	}
	return b, false
}

func (t typeInfo) appendTime(b []byte, v time.Time) ([]byte, bool) {
	seconds := v.Unix() - dayZero
	days := uint64(seconds / secondsPerDay)
	clock := time.Duration(seconds%secondsPerDay)*time.Second + time.Duration(v.Nanosecond())
	switch t.id {
	case typeDate:
		return appendUint(append(b, dateSize), days, dateSize), true
	case typeTime:
		size := clockSize(t.scale)
		return appendUint(append(b, byte(size)), uint64(clock/tick(t.scale)), size), true
	case typeDateTime2:
		size := clockSize(t.scale)
		b = appendUint(append(b, byte(size+dateSize)), uint64(clock/tick(t.scale)), size)
		return appendUint(b, days, dateSize), true
	}
	return b, false
}
