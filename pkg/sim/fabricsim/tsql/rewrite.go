package tsql

import (
	"strings"

	"github.com/sqlc-dev/teesql/ast"
	"github.com/sqlc-dev/teesql/parser"
)

// detachQueries makes a statement of the query in each CREATE TABLE ... AS and CREATE VIEW ... AS, and counts them.
// In place, the parser reads neither Fabric's CTAS nor a view that begins with a CTE.
func detachQueries(batch string) (string, int) {
	text, count := []byte(batch), 0
	lexer := parser.NewLexer(batch)
	inHeader, previous := false, ""
	for token := lexer.NextToken(); token.Type != parser.TokenEOF; token = lexer.NextToken() {
		word := strings.ToUpper(token.Literal)
		switch {
		case word == "TABLE" && previous == "CREATE", word == "VIEW" && (previous == "CREATE" || previous == "ALTER"):
			inHeader = true
		case word == "AS" && inHeader:
			copy(text[token.Pos:], "; ")
			inHeader = false
			count++
		case word == ";", word == "SELECT", word == "INSERT", word == "UPDATE", word == "DELETE", word == "CAST":
			inHeader = false
		}
		previous = word
	}
	return string(text), count
}

// attachQueries undoes detachQueries in the syntax tree, and counts down.
func attachQueries(statements []ast.Statement, detached *int) []ast.Statement {
	var out []ast.Statement
	var slot **ast.SelectStatement
	for _, statement := range statements {
		if query, ok := statement.(*ast.SelectStatement); ok && slot != nil {
			*slot, slot = query, nil
			*detached--
			continue
		}
		out, slot = append(out, statement), querySlot(statement, detached)
	}
	return out
}

// querySlot returns the place for a query that the statement ends without, or nil.
func querySlot(statement ast.Statement, detached *int) **ast.SelectStatement {
	switch n := statement.(type) {
	case *ast.CreateTableStatement:
		if n.Definition == nil {
			return &n.SelectStatement
		}
	case *ast.CreateViewStatement:
		return &n.SelectStatement
	case *ast.CreateOrAlterViewStatement:
		return &n.SelectStatement
	case *ast.BeginEndBlockStatement:
		if n.StatementList != nil {
			n.StatementList.Statements = attachQueries(n.StatementList.Statements, detached)
		}
	case *ast.IfStatement:
		slot := querySlot(n.ThenStatement, detached)
		if n.ElseStatement != nil {
			slot = querySlot(n.ElseStatement, detached)
		}
		return slot
	}
	return nil
}

// collatedOperand is the function that wrapCollated introduces. It returns its argument.
const collatedOperand = "COLLATED"

// wrapCollated turns "t.c COLLATE x" into a call, since in a condition the parser takes COLLATE only after one.
func wrapCollated(batch string) string {
	var out strings.Builder
	lexer := parser.NewLexer(batch)
	copied, operand, previous := 0, 0, ""
	for token := lexer.NextToken(); token.Type != parser.TokenEOF; token = lexer.NextToken() {
		word := strings.ToUpper(token.Literal)
		if word == "COLLATE" && previous != ")" && previous != "END" && operand >= copied {
			out.WriteString(batch[copied:operand] + " " + collatedOperand + "(" + batch[operand:token.Pos] + ") ")
			copied = token.Pos
		}
		if word != "." && previous != "." {
			operand = token.Pos
		}
		previous = word
	}
	return out.String() + batch[copied:]
}
