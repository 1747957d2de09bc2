package tsql

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/sqlc-dev/teesql/ast"
)

const maxNameLength = 128

// refusals are the nodes and fields that Fabric turns down with an error of their own.
var refusals = map[string]error{
	"UniqueConstraintDefinition":            fail(24584, "The PRIMARY KEY or UNIQUE keyword is not supported in the CREATE TABLE statement in this edition of SQL Server."),
	"TableDefinition.TableConstraints":      fail(24584, "A constraint is not supported in this statement in this edition of SQL Server."),
	"ColumnDefinition.DefaultConstraint":    fail(24584, "The DEFAULT keyword is not supported in the CREATE TABLE statement in this edition of SQL Server."),
	"CheckConstraintDefinition":             fail(24584, "The CHECK keyword is not supported in the CREATE TABLE statement in this edition of SQL Server."),
	"CreateIndexStatement":                  fail(22424, "CREATE INDEX is not a supported statement type."),
	"SetStatisticsStatement":                unsupportedOption("STATISTICS"),
	"SetRowCountStatement":                  unsupportedOption("ROWCOUNT"),
	"SetTransactionIsolationLevelStatement": unsupportedOption("TRANSACTION ISOLATION LEVEL"),
}

// reserved holds the reserved words that someone might use as a name without quoting it.
var reserved = strings.Fields(`ADD ALL ALTER AND ANY AS ASC BACKUP BEGIN BETWEEN BY CASE CHECK CLOSE COLUMN COMMIT CONSTRAINT CREATE
	CROSS CURRENT CURSOR DATABASE DEFAULT DELETE DENY DESC DISTINCT DROP ELSE END EXCEPT EXEC EXISTS EXTERNAL FETCH FILE FOR FROM
	FULL FUNCTION GRANT GROUP HAVING IDENTITY IF IN INDEX INNER INSERT INTO IS JOIN KEY LEFT LIKE MERGE NOT NULL OF OFF ON OPEN
	OPTION OR ORDER OUTER OVER PERCENT PLAN PRIMARY PUBLIC READ RIGHT ROWCOUNT RULE SCHEMA SELECT SET TABLE THEN TO TOP TRAN
	TRANSACTION UNION UNIQUE UPDATE USE USER VALUES VIEW WHEN WHERE WITH`)

var regularName = regexp.MustCompile(`^[\pL_@#][\pL\d_@#$]*$`)

// treeCheck walks a batch's syntax tree. keywords counts down as the nodes that stand for them are met.
type treeCheck struct {
	keywords map[string]int
	alone    ast.Statement // the batch's statement, if it has just one
}

func checkTree(statements []ast.Statement, keywords map[string]int) error {
	c := treeCheck{keywords: keywords}
	if len(statements) == 1 {
		c.alone = statements[0]
	}
	if err := c.walk(reflect.ValueOf(statements)); err != nil {
		return err
	}
	for _, word := range []string{"OFFSET", "COLLATE"} {
		if keywords[word] > 0 {
			return unsupported(word + " in this position")
		}
	}
	return nil
}

func (c treeCheck) walk(v reflect.Value) error {
	switch v.Kind() {
	case reflect.Interface:
		return c.walk(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			if err := c.walk(v.Index(i)); err != nil {
				return err
			}
		}
	case reflect.Pointer:
		if v.IsNil() {
			return nil
		}
		if err := c.node(v.Interface()); err != nil {
			return err
		}
		return c.fields(v.Elem())
	}
	return nil
}

func (c treeCheck) fields(v reflect.Value) error {
	node := v.Type().Name()
	allowed, known := allowList[node]
	if !known {
		return refuse(node)
	}
	for i := range v.NumField() {
		field, value := v.Type().Field(i).Name, v.Field(i)
		required, listed := allowed[field]
		switch {
		case strings.HasSuffix(field, "Fragment"):
		case isUnset(value):
			if required {
				return syntaxError(102, "Incorrect syntax: %s lacks its %s.", node, field)
			}
		case !listed:
			return refuse(node + "." + field)
		case node == "Permission" && field == "Identifiers": // keywords, not names
		default:
			if field == "Collation" {
				c.keywords["COLLATE"]--
			}
			if err := c.walk(value); err != nil {
				return err
			}
		}
	}
	return nil
}

func isUnset(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.String:
		return slices.Contains([]string{"", "None", "NotSpecified", "NotSet"}, v.String())
	case reflect.Slice:
		return v.Len() == 0
	}
	return v.IsZero()
}

func refuse(what string) error {
	if err, ok := refusals[what]; ok {
		return err
	}
	return unsupported(what)
}

func (c treeCheck) node(node any) error {
	switch n := node.(type) {
	case *ast.Identifier:
		return checkIdentifier(n)
	case *ast.CopyStatement:
		return c.expect("INTO", "FROM")
	case *ast.GrantStatement, *ast.DenyStatement:
		return c.expect("TO")
	case *ast.BeginEndBlockStatement:
		return c.expect("END")
	case *ast.OffsetClause:
		c.keywords["OFFSET"]--
	case *ast.ExecuteStatement:
		// The parser takes any stray word for a call of a procedure.
		if c.keywords["EXEC"]--; c.keywords["EXEC"] < 0 && node != c.alone {
			return syntaxError(102, "Incorrect syntax after the end of a statement.")
		}
	case *ast.CreateSchemaStatement:
		if node != c.alone || n.StatementList != nil && len(n.StatementList.Statements) > 0 {
			return nearKeyword("SCHEMA")
		}
	case *ast.CreateViewStatement, *ast.CreateOrAlterViewStatement:
		if node != c.alone {
			return nearKeyword("VIEW")
		}
	case *ast.CreateFunctionStatement:
		if node != c.alone {
			return nearKeyword("FUNCTION")
		}
	}
	return nil
}

// expect uses up keywords that T-SQL requires and the parser does without.
func (c treeCheck) expect(words ...string) error {
	for _, word := range words {
		if c.keywords[word]--; c.keywords[word] < 0 {
			return syntaxError(102, "Incorrect syntax: %s is missing.", word)
		}
	}
	return nil
}

func checkIdentifier(id *ast.Identifier) error {
	quoted := id.QuoteType == "SquareBracket" || id.QuoteType == "DoubleQuote"
	switch {
	case utf16Length(id.Value) > maxNameLength:
		return syntaxError(103, "The identifier that starts with '%.128s' is too long. Maximum length is 128.", id.Value)
	case quoted && id.Value == "":
		return syntaxError(1038, "An object or column name is missing or empty.")
	case quoted || id.Value == "":
		return nil
	case slices.Contains(reserved, strings.ToUpper(id.Value)):
		return nearKeyword(id.Value)
	case !regularName.MatchString(id.Value):
		return near(id.Value)
	}
	return nil
}

func utf16Length(s string) int {
	n := 0
	for _, r := range s {
		n += utf16.RuneLen(r)
	}
	return n
}
