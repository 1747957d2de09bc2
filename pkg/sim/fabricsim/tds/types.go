package tds

import (
	"math"
	"slices"
	"time"
)

// Type ids on the wire. Those that end in N can be NULL.
const (
	typeNull           = 0x1F
	typeGUID           = 0x24
	typeIntN           = 0x26
	typeDate           = 0x28
	typeTime           = 0x29
	typeDateTime2      = 0x2A
	typeDateTimeOffset = 0x2B
	typeBitN           = 0x68
	typeDecimalN       = 0x6A
	typeNumericN       = 0x6C
	typeFloatN         = 0x6D
	typeVarBinary      = 0xA5
	typeVarChar        = 0xA7
	typeNVarChar       = 0xE7
)

const (
	// sizeMax marks a (max) type, whose values travel in chunks, as PLP.
	sizeMax      = 0xFFFF
	maxShortSize = 8000
	nullShort    = 0xFFFF
	nullPLP      = math.MaxUint64

	dateSize      = 3
	maxTimeScale  = 7
	secondsPerDay = 24 * 60 * 60
)

// collation is Latin1_General_100_BIN2, without the UTF-8 bit: a client that
// has not negotiated UTF-8 gets all text as UTF-16.
var collation = []byte{0x09, 0x04, 0x00, 0x22, 0x00}

// typeInfo describes a parameter or a column on the wire.
type typeInfo struct {
	id               byte
	size             int
	precision, scale byte
}

// dayZero is the day from which dates are counted, in Unix seconds.
var dayZero = time.Time{}.Unix()

// clockSize is how many bytes a time of day takes at a scale.
func clockSize(scale byte) int { return []int{3, 3, 3, 4, 4, 5, 5, 5}[scale] }

// tick is the unit of a time of day at a scale.
func tick(scale byte) time.Duration { return time.Duration(math.Pow10(9 - int(scale))) }

// swapGUID converts between the printed order of a GUID's bytes and the
// wire's, in which the first three fields are little-endian.
func swapGUID(b []byte) []byte {
	slices.Reverse(b[0:4])
	slices.Reverse(b[4:6])
	slices.Reverse(b[6:8])
	return b
}
