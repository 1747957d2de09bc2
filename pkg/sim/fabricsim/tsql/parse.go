package tsql

import (
	"context"
	"regexp"
	"strings"

	"github.com/sqlc-dev/teesql/ast"
	"github.com/sqlc-dev/teesql/parser"
)

const maxNesting = 128

// parse returns the statements of a batch, provided that all of it is well formed and on the allow-list.
func parse(ctx context.Context, batch string) (statements []ast.Statement, err error) {
	defer func() {
		if recover() != nil { // the parser is not proof against every malformed text
			statements, err = nil, syntaxError(102, "Incorrect syntax.")
		}
	}()
	batch = strings.TrimLeft(batch, "\ufeff")
	keywords, err := checkTokens(batch)
	if err != nil {
		return nil, err
	}
	if keywords["COLLATE"] > 0 {
		batch = wrapCollated(batch)
	}
	batch, detached := detachQueries(batch)
	script, err := parser.Parse(ctx, strings.NewReader(batch))
	if err != nil {
		if keywords["(WITH"] > 0 {
			return nil, nearKeyword("WITH")
		}
		return nil, syntaxError(102, "Incorrect syntax: %v.", err)
	}
	if len(script.Batches) > 1 {
		return nil, near("GO")
	}
	for _, b := range script.Batches {
		statements = attachQueries(b.Statements, &detached)
	}
	if detached != 0 {
		return nil, nearKeyword("AS")
	}
	return statements, checkTree(statements, keywords)
}

func near(token string) error { return syntaxError(102, "Incorrect syntax near '%s'.", token) }

func nearKeyword(word string) error {
	return syntaxError(156, "Incorrect syntax near the keyword '%s'.", word)
}

// checkTokens finds the slips that the parser passes over. It also counts the keywords that the parser may drop or
// imply, for checkTree to find again.
func checkTokens(batch string) (map[string]int, error) {
	if strings.Contains(batch, "\x00") {
		return nil, near(`\0`)
	}
	keywords := map[string]int{}
	lexer := parser.NewLexer(batch)
	depth, previous := 0, ""
	for token := lexer.NextToken(); token.Type != parser.TokenEOF; token = lexer.NextToken() {
		if unclosed(token.Literal) {
			return nil, syntaxError(105, "Unclosed quotation mark.")
		}
		word := strings.ToUpper(token.Literal)
		switch word {
		case "(":
			depth++
		case ")":
			depth--
		case "EXEC", "EXECUTE":
			keywords["EXEC"]++
		case "COLLATE", "INTO", "FROM", "TO", "END":
			keywords[word]++
		}
		switch {
		case depth > maxNesting:
			return nil, syntaxError(191, "Some part of your SQL statement is nested too deeply.")
		case depth < 0, token.Type == parser.TokenError && word != "!" && word != "~", word == "]", word == "{",
			(previous == "," || previous == "(") && (word == "," || word == ";"),
			(previous == "NOT" || previous == "FROM") && (word == "," || word == ")"),
			previous == "FILE_TYPE" && word[0] == '\'',
			previous == "," && (word == ")" || word == "FROM" || word == "WITH"):
			return nil, near(token.Literal)
		case previous == "OFFSET" && (token.Type == parser.TokenNumber || word[0] == '@' || word == "("):
			keywords[previous]++
		case previous == "(" && word == "WITH":
			keywords["(WITH"]++
		}
		previous = word
	}
	if depth > 0 || previous == "," || previous == "." {
		return nil, near(previous)
	}
	return keywords, nil
}

// unclosed reports whether a token opens a string or a quoted name and does not close it.
func unclosed(token string) bool {
	if strings.HasPrefix(token, "N'") || strings.HasPrefix(token, "n'") {
		token = token[1:]
	}
	switch token[0] {
	case '\'', '"':
		return strings.Count(token, token[:1])%2 == 1
	case '[':
		return strings.Count(token, "]")%2 == 0
	}
	return false
}

const namePart = `\[(?:[^\]]|\]\])+\]|"(?:[^"]|"")+"|[^.\["]*`

var dottedName = regexp.MustCompile(`^(?:(?:(` + namePart + `)\.)?(` + namePart + `)\.)?(` + namePart + `)$`)

// nameInText reads a name that is passed as a string, as to OBJECT_ID and sp_rename.
func (e *Engine) nameInText(text string) (objectName, bool) {
	parts := dottedName.FindStringSubmatch(text)
	if parts == nil {
		return objectName{}, false
	}
	for i, p := range parts[1:] {
		if strings.HasPrefix(p, "[") || strings.HasPrefix(p, `"`) {
			closer := p[len(p)-1:]
			parts[i+1] = strings.ReplaceAll(p[1:len(p)-1], closer+closer, closer)
		}
	}
	name, err := e.qualify(parts[1:])
	return name, err == nil
}

// nameOf reads a name of one to three parts.
func (e *Engine) nameOf(name *ast.SchemaObjectName) (objectName, error) {
	if name == nil {
		return objectName{}, syntaxError(102, "Incorrect syntax: a name is missing.")
	}
	return e.qualify(values(name.Identifiers))
}

func (e *Engine) qualify(parts []string) (objectName, error) {
	n := len(parts)
	name := objectName{"dbo", parts[n-1]}
	if n > 1 && parts[n-2] != "" {
		name.Schema = parts[n-2]
	}
	if n > 3 || n == 3 && parts[0] != "" && !e.same(parts[0], e.cfg.Name) {
		return name, invalidObject(objectName{Name: strings.Join(parts, ".")})
	}
	return name, nil
}

func values(identifiers []*ast.Identifier) []string {
	parts := make([]string, len(identifiers))
	for i, id := range identifiers {
		parts[i] = valueOf(id)
	}
	return parts
}

func valueOf(id *ast.Identifier) string {
	if id == nil {
		return ""
	}
	return id.Value
}
