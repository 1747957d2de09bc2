package file

import (
	"database/sql"
	"database/sql/driver"
	"math/big"
	"regexp"
	"strings"

	"github.com/duckdb/duckdb-go/v2"
)

// scientific bounds the digits, so that no number grows past what a DOUBLE can hold.
var scientific = regexp.MustCompile(`^-?[\d.]{1,60}[eE][-+]?0*[0-3]?\d{1,2}$`)

// plain writes a number without an exponent, and a whole one without ".0".
func plain(number string) string {
	if scientific.MatchString(number) {
		if n, ok := new(big.Rat).SetString(number); ok {
			places, _ := n.FloatPrec() // it is exact, as the number was written in decimal
			return n.FloatString(places)
		}
	}
	return strings.TrimSuffix(number, ".0")
}

// plainFunction is plain as an SQL function.
type plainFunction struct{ text duckdb.TypeInfo }

func registerPlain(conn *sql.Conn) error {
	text, err := duckdb.NewTypeInfo(duckdb.TYPE_VARCHAR)
	if err != nil {
		return err
	}
	return duckdb.RegisterScalarUDF(conn, "plain", &plainFunction{text})
}

func (f *plainFunction) Config() duckdb.ScalarFuncConfig {
	return duckdb.ScalarFuncConfig{InputTypeInfos: []duckdb.TypeInfo{f.text}, ResultTypeInfo: f.text}
}

func (*plainFunction) Executor() duckdb.ScalarFuncExecutor {
	return duckdb.ScalarFuncExecutor{RowExecutor: func(values []driver.Value) (any, error) {
		number, _ := values[0].(string)
		return plain(number), nil
	}}
}
