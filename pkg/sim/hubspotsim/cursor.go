package hubspotsim

import (
	"encoding/base64"
	"encoding/binary"
)

// sealCursor packs two numbers and a check into base64, which always ends in "==".
func sealCursor(a, b int64) string {
	raw := []byte{'c'}
	for _, n := range []uint64{uint64(a), uint64(b), mix(mix(uint64(a)+1) + uint64(b))} {
		raw = binary.BigEndian.AppendUint64(raw, n)
	}
	return base64.URLEncoding.EncodeToString(raw)
}

// openCursor refuses whatever sealCursor did not make, a cursor that was percent-encoded twice included.
func openCursor(cursor string) (a, b int64, refusal *apiError) {
	raw, err := base64.URLEncoding.DecodeString(cursor)
	if err == nil && len(raw) == 25 {
		a, b = int64(binary.BigEndian.Uint64(raw[1:])), int64(binary.BigEndian.Uint64(raw[9:]))
		if sealCursor(a, b) == cursor {
			return a, b, nil
		}
	}
	return 0, 0, invalid("Invalid paging cursor in after")
}
