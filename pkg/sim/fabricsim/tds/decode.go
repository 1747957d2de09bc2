package tds

import (
	"math"
	"math/big"
	"slices"
	"time"

	"github.com/google/uuid"
)

func (d *decoder) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}

func (d *decoder) typeInfo() typeInfo {
	t := typeInfo{id: d.byte()}
	switch t.id {
	case typeNull, typeDate:
	case typeIntN, typeBitN, typeFloatN, typeGUID:
		t.size = int(d.byte())
	case typeDecimalN, typeNumericN:
		t.size, t.precision, t.scale = int(d.byte()), d.byte(), d.byte()
	case typeTime, typeDateTime2, typeDateTimeOffset:
		if t.scale = d.byte(); t.scale > maxTimeScale {
			d.fail(errProtocol)
		}
	case typeVarBinary:
		t.size = int(d.uint(2))
	case typeVarChar, typeNVarChar:
		t.size = int(d.uint(2))
		d.uint(len(collation))
	default:
		d.fail(clientError(8009, "Data type 0x%02X is unknown.", t.id))
	}
	return t
}

// value reads a value as one of the Go types of a tsql.Param.
func (d *decoder) value(t typeInfo) any {
	if d.err != nil || t.id == typeNull {
		return nil
	}
	if t.id == typeVarBinary || t.id == typeVarChar || t.id == typeNVarChar {
		switch data := d.variable(t); {
		case data == nil:
			return nil
		case t.id == typeNVarChar:
			return decodeUTF16(data)
		case t.id == typeVarChar:
			return string(data)
		default:
			return data
		}
	}
	size := int(d.byte())
	if size == 0 {
		return nil
	}
	return d.scalar(t, size)
}

// variable reads the bytes of a text or binary value, or nil for NULL.
func (d *decoder) variable(t typeInfo) []byte {
	if t.size != sizeMax {
		size := d.uint(2)
		if size == nullShort {
			return nil
		}
		if int(size) > t.size {
			d.fail(clientError(4815, "Received an invalid column length from the bcp client."))
		}
		return d.bytes(size)
	}
	if d.uint(8) == nullPLP {
		return nil
	}
	data := []byte{}
	for size := d.uint(4); size > 0; size = d.uint(4) {
		data = d.appendBytes(data, size)
	}
	return data
}

func (d *decoder) scalar(t typeInfo, size int) any {
	switch {
	case t.id == typeBitN && size == 1:
		return d.byte() != 0
	case t.id == typeIntN && size == 1: // tinyint has no sign
		return int64(d.byte())
	case t.id == typeIntN && size <= 8:
		unused := 64 - 8*size
		return int64(d.uint(size)) << unused >> unused
	case t.id == typeFloatN && size == 4:
		return d.finite(float64(math.Float32frombits(uint32(d.uint(4)))))
	case t.id == typeFloatN && size == 8:
		return d.finite(math.Float64frombits(d.uint(8)))
	case t.id == typeGUID && size == 16:
		var id uuid.UUID
		d.fill(id[:])
		return uuid.UUID(swapGUID(id[:])).String()
	case t.id == typeDecimalN || t.id == typeNumericN:
		return d.decimal(size, int(t.scale))
	case t.id == typeDate && size == dateSize:
		return d.date()
	case t.id == typeTime && size == clockSize(t.scale):
		return time.Time{}.Add(d.clock(t.scale))
	case t.id == typeDateTime2 && size == clockSize(t.scale)+dateSize:
		return d.dateTime(t.scale)
	case t.id == typeDateTimeOffset && size == clockSize(t.scale)+dateSize+2:
		utc := d.dateTime(t.scale)
		return utc.In(time.FixedZone("", 60*int(int16(d.uint(2)))))
	}
	d.fail(errProtocol)
	return nil
}

func (d *decoder) finite(f float64) float64 {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		d.fail(clientError(8023, "The supplied value is not a valid instance of data type float."))
	}
	return f
}

func (d *decoder) decimal(size, scale int) string {
	positive, magnitude := d.byte() == 1, d.bytes(uint64(size-1))
	slices.Reverse(magnitude)
	n := new(big.Int).SetBytes(magnitude)
	if !positive {
		n.Neg(n)
	}
	return new(big.Rat).SetFrac(n, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)).FloatString(scale)
}

func (d *decoder) clock(scale byte) time.Duration {
	return time.Duration(d.uint(clockSize(scale))) * tick(scale)
}

func (d *decoder) date() time.Time {
	return time.Unix(dayZero+int64(d.uint(dateSize))*secondsPerDay, 0).UTC()
}

func (d *decoder) dateTime(scale byte) time.Time {
	clock := d.clock(scale)
	return d.date().Add(clock)
}
