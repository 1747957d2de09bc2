package tds

import (
	"encoding/binary"
	"io"
	"slices"
	"unicode/utf16"
	"unicode/utf8"
)

var le = binary.LittleEndian

// decoder reads little-endian fields. After its first error it returns zeros.
type decoder struct {
	r       io.Reader
	err     error
	scratch [8]byte
}

func (d *decoder) fill(p []byte) {
	if d.err == nil {
		if _, err := io.ReadFull(d.r, p); err != nil {
			d.err = errProtocol
		}
	}
	if d.err != nil {
		clear(p)
	}
}

// uint reads an integer of up to eight bytes.
func (d *decoder) uint(size int) uint64 {
	clear(d.scratch[:])
	d.fill(d.scratch[:size])
	return le.Uint64(d.scratch[:])
}

func (d *decoder) byte() byte { return byte(d.uint(1)) }

func (d *decoder) bytes(n uint64) []byte { return d.appendBytes([]byte{}, n) }

// appendBytes grows dst as the data arrives, since n is only the client's word.
func (d *decoder) appendBytes(dst []byte, n uint64) []byte {
	for n > 0 && d.err == nil {
		start, step := len(dst), int(min(n, 1<<20))
		dst = slices.Grow(dst, step)[:start+step]
		d.fill(dst[start:])
		n -= uint64(step)
	}
	return dst
}

// text reads a string whose length in characters takes lengthSize bytes.
func (d *decoder) text(lengthSize int) string { return decodeUTF16(d.bytes(2 * d.uint(lengthSize))) }

func decodeUTF16(data []byte) string {
	text := make([]byte, 0, len(data)/2)
	for ; len(data) >= 2; data = data[2:] {
		r := rune(le.Uint16(data))
		if utf16.IsSurrogate(r) && len(data) >= 4 {
			if pair := utf16.DecodeRune(r, rune(le.Uint16(data[2:]))); pair != utf8.RuneError {
				r, data = pair, data[2:]
			}
		}
		text = utf8.AppendRune(text, r)
	}
	return string(text)
}

func encodeUTF16(text string) []byte {
	data := make([]byte, 0, 2*len(text))
	for _, r := range text {
		if utf16.RuneLen(r) == 2 {
			high, low := utf16.EncodeRune(r)
			data, r = le.AppendUint16(data, uint16(high)), low
		}
		data = le.AppendUint16(data, uint16(r))
	}
	return data
}

// appendUint appends the low size bytes of n.
func appendUint(b []byte, n uint64, size int) []byte { return le.AppendUint64(b, n)[:len(b)+size] }

// appendText appends a name (lengthSize 1) or a message (2), cut to what fits.
func appendText(b []byte, text string, lengthSize int) []byte {
	limit := 255
	if lengthSize == 2 {
		limit = 2047
	}
	data := encodeUTF16(text)
	length := min(len(data)/2, limit)
	return append(appendUint(b, uint64(length), lengthSize), data[:2*length]...)
}

// field returns data[offset:offset+size], if the client's numbers allow it.
func field(data []byte, offset, size int) ([]byte, bool) {
	if offset < 0 || size < 0 || offset+size > len(data) {
		return nil, false
	}
	return data[offset : offset+size], true
}
