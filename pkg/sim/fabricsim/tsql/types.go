package tsql

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sqlc-dev/teesql/ast"
)

const (
	maxLength    = 8000
	maxPrecision = 38
)

// sqlType is the type of an expression. Its zero value is that of a bare NULL.
type sqlType struct {
	Type
	Alias     string `json:",omitempty"` // the type's name, if it is not its Kind's: nvarchar, datetime
	Collation string `json:",omitempty"` // if it is not the warehouse's
}

var (
	bitType      = sqlType{Type: Type{Kind: Bit}}
	intType      = sqlType{Type: Type{Kind: Int}}
	bigintType   = sqlType{Type: Type{Kind: BigInt}}
	floatType    = sqlType{Type: Type{Kind: Float}}
	dateType     = sqlType{Type: Type{Kind: Date}}
	binaryType   = sqlType{Type: Type{Kind: VarBinary, Length: Max}}
	textType     = varchar(Max)
	nameType     = nvarchar(maxNameLength)
	datetimeType = sqlType{Type: Type{Kind: DateTime2, Scale: 3}, Alias: "datetime"}
)

func varchar(n int) sqlType  { return sqlType{Type: Type{Kind: VarChar, Length: n}} }
func nvarchar(n int) sqlType { return sqlType{Type: varchar(n).Type, Alias: "nvarchar"} }
func timestamp(scale int) sqlType {
	return sqlType{Type: Type{Kind: DateTime2, Scale: scale}}
}

// decimal gives up decimals, down to six, when the precision would pass 38.
func decimal(precision, scale int) sqlType {
	if excess := precision - maxPrecision; excess > 0 {
		precision, scale = maxPrecision, max(scale-excess, min(scale, 6))
	}
	return sqlType{Type: Type{Kind: Decimal, Precision: precision, Scale: scale}}
}

// kinds describes each Kind: its name and id in T-SQL, its type in DuckDB, and its size and digits where they are fixed.
var kinds = map[Kind]struct {
	name, storage    string
	id, size, digits int
}{
	Bit:              {"bit", "BOOLEAN", 104, 1, 1},
	SmallInt:         {"smallint", "SMALLINT", 52, 2, 5},
	Int:              {"int", "INTEGER", 56, 4, 10},
	BigInt:           {"bigint", "BIGINT", 127, 8, 19},
	Real:             {"real", "FLOAT", 59, 4, 24},
	Float:            {"float", "DOUBLE", 62, 8, 53},
	Decimal:          {"decimal", "", 106, 17, 0},
	Date:             {"date", "DATE", 40, 3, 10},
	Time:             {"time", "TIME", 41, 5, 0},
	DateTime2:        {"datetime2", "TIMESTAMP", 42, 8, 0},
	VarChar:          {"varchar", "VARCHAR", 167, 0, 0},
	VarBinary:        {"varbinary", "BLOB", 165, 0, 0},
	UniqueIdentifier: {"uniqueidentifier", "VARCHAR", 36, 16, 0},
}

// aliases are the other type names, with the Kind that stands in for each in an expression.
var aliases = map[string]struct {
	Type
	id int
}{
	"char": {Type{Kind: VarChar}, 175}, "numeric": {Type{Kind: Decimal}, 108},
	"nvarchar": {Type{Kind: VarChar}, 231}, "nchar": {Type{Kind: VarChar}, 239}, "sysname": {nameType.Type, 256},
	"text": {textType.Type, 35}, "ntext": {textType.Type, 99}, "xml": {textType.Type, 241}, "json": {textType.Type, 244},
	"datetime": {datetimeType.Type, 61}, "smalldatetime": {Type{Kind: DateTime2}, 58}, "datetimeoffset": {Type{Kind: DateTime2}, 43},
	"tinyint": {Type{Kind: SmallInt}, 48}, "money": {decimal(19, 4).Type, 60}, "smallmoney": {decimal(10, 4).Type, 122},
	"binary": {Type{Kind: VarBinary}, 173}, "image": {binaryType.Type, 34},
	"geography": {binaryType.Type, 130}, "geometry": {binaryType.Type, 129},
	"vector": {binaryType.Type, 255},
}

func isInteger(k Kind) bool  { return k == SmallInt || k == Int || k == BigInt }
func isNumber(k Kind) bool   { return isInteger(k) || k == Decimal || k == Real || k == Float }
func isTemporal(k Kind) bool { return k == Date || k == Time || k == DateTime2 }

func (t sqlType) name() string { return cmp.Or(t.Alias, kinds[t.Kind].name) }

func (t sqlType) id() int { return cmp.Or(aliases[t.Alias].id, kinds[t.Kind].id) }

func (t sqlType) storage() string {
	if t.Kind == Decimal {
		return fmt.Sprintf("DECIMAL(%d, %d)", t.Precision, t.Scale)
	}
	return cmp.Or(kinds[t.Kind].storage, "INTEGER")
}

// pad fills a char(n) value with spaces.
func (t sqlType) pad(sql string) string {
	if t.Alias != "char" {
		return sql
	}
	return fmt.Sprintf("(%s || repeat(' ', %d - strlen(%[1]s)))", sql, t.Length)
}

func (c column) checkStorable() error {
	if !slices.Contains([]string{"", "char", "numeric"}, c.Type.Alias) {
		return fail(24574, "The data type '%s' in column '%s' is not supported in this edition of SQL Server.", c.Type.Alias, c.Name)
	}
	if isTemporal(c.Type.Kind) && c.Type.Scale > 6 {
		return fail(24597, "An integer precision value between 0 and 6 must be specified for column '%s'.", c.Name)
	}
	return nil
}

// dataType reads a type. A string with no length gets defaultLength.
func (t *translator) dataType(node ast.DataTypeReference, defaultLength int) sqlType {
	var name string
	var params []ast.ScalarExpression
	switch n := node.(type) {
	case *ast.SqlDataTypeReference:
		name, params = valueOf(n.Name.BaseIdentifier), n.Parameters
	case *ast.UserDataTypeReference:
		name, params = valueOf(n.Name.BaseIdentifier), n.Parameters
	case *ast.XmlDataTypeReference:
		name = "xml"
	case *ast.VectorDataTypeReference:
		name = "vector"
	}
	typ := namedType(strings.ToLower(name))
	if typ.Kind == 0 {
		t.refuse(fail(2715, "Cannot find data type %s.", name))
	}
	var sizes []int
	for _, p := range params {
		size := Max
		if n, ok := p.(*ast.IntegerLiteral); ok {
			size, _ = strconv.Atoi(n.Value) // an overflow gives the largest int, which sized refuses
		}
		sizes = append(sizes, size)
	}
	typ, ok := typ.sized(sizes, defaultLength)
	if !ok {
		t.refuse(syntaxError(131, "The size given to the type '%s' is not allowed.", name))
	}
	return typ
}

func namedType(name string) sqlType {
	for kind, k := range kinds {
		if k.name == name || kind == Int && name == "integer" {
			return sqlType{Type: Type{Kind: kind}}
		}
	}
	return sqlType{Type: aliases[name].Type, Alias: name}
}

// sized applies the numbers in a type's parentheses, and reports whether they are valid.
func (t sqlType) sized(sizes []int, defaultLength int) (sqlType, bool) {
	size := func(i, otherwise int) int {
		if i < len(sizes) {
			return sizes[i]
		}
		return otherwise
	}
	switch t.name() {
	case "varchar", "varbinary", "nvarchar":
		t.Length = size(0, defaultLength)
		return t, len(sizes) < 2 && t.Length != 0 && t.Length <= maxLength
	case "char", "nchar", "binary":
		t.Length = size(0, defaultLength)
		return t, len(sizes) < 2 && t.Length > 0 && t.Length <= maxLength
	case "decimal", "numeric":
		t.Precision, t.Scale = size(0, 18), size(1, 0)
		return t, t.Precision > 0 && t.Precision <= maxPrecision && t.Scale >= 0 && t.Scale <= t.Precision
	case "time", "datetime2", "datetimeoffset":
		t.Scale = size(0, 7)
		return t, len(sizes) < 2 && t.Scale >= 0 && t.Scale <= 7
	case "float":
		if size(0, 53) <= 24 {
			t.Kind = Real
		}
		return t, size(0, 53) <= 53
	}
	return t, len(sizes) == 0
}

// precedence lists the kinds from the one that gives way in an implicit conversion to the one that wins.
var precedence = []Kind{0, VarBinary, VarChar, UniqueIdentifier, Bit, SmallInt, Int, BigInt, Decimal, Real, Float, Time, Date, DateTime2}

// unify is the type in which two values meet.
func unify(a, b sqlType) sqlType {
	if slices.Index(precedence, a.Kind) < slices.Index(precedence, b.Kind) {
		a, b = b, a
	}
	switch {
	case a == b:
	case a.Kind == Decimal && isNumber(b.Kind):
		b = b.asDecimal()
		scale := max(a.Scale, b.Scale)
		return decimal(max(a.Precision-a.Scale, b.Precision-b.Scale)+scale, scale)
	case a.Kind == b.Kind:
		a.Scale, a.Alias, a.Collation = max(a.Scale, b.Scale), cmp.Or(a.Alias, b.Alias), cmp.Or(a.Collation, b.Collation)
		if a.Length != Max && (b.Length == Max || b.Length > a.Length) {
			a.Length = b.Length
		}
		if a.Alias == "char" {
			a.Alias = ""
		}
	}
	return a
}

func (t sqlType) asDecimal() sqlType {
	if t.Kind == Decimal {
		return t
	}
	return decimal(cmp.Or(kinds[t.Kind].digits, 18), 0)
}
