package tsql

import "strings"

// allowList names each syntax node that the emulator understands, then the fields of it that may be set. A field
// marked ! must be. Anything else is refused, so no clause is ever ignored by accident.
var allowList = parseAllowList(`
SelectStatement !QueryExpression Into WithCtesAndXmlNamespaces
WithCtesAndXmlNamespaces !CommonTableExpressions
CommonTableExpression !ExpressionName Columns !QueryExpression
QuerySpecification UniqueRowFilter TopRowFilter !SelectElements FromClause WhereClause GroupByClause HavingClause OrderByClause OffsetClause
BinaryQueryExpression BinaryQueryExpressionType All !FirstQueryExpression !SecondQueryExpression OrderByClause
QueryParenthesisExpression !QueryExpression
TopRowFilter !Expression
OffsetClause !OffsetExpression FetchExpression
OrderByClause !OrderByElements
ExpressionWithSortOrder SortOrder !Expression
GroupByClause !GroupingSpecifications
ExpressionGroupingSpecification !Expression
HavingClause !SearchCondition
WhereClause !SearchCondition
FromClause !TableReferences
SelectScalarExpression !Expression ColumnName
SelectStarExpression Qualifier
IdentifierOrValueExpression Value Identifier ValueExpression
Identifier Value QuoteType
IdentifierLiteral LiteralType Value QuoteType
MultiPartIdentifier Count !Identifiers
SchemaObjectName DatabaseIdentifier SchemaIdentifier BaseIdentifier Count !Identifiers
NamedTableReference !SchemaObject Alias
QualifiedJoin !SearchCondition QualifiedJoinType !FirstTableReference !SecondTableReference
UnqualifiedJoin UnqualifiedJoinType !FirstTableReference !SecondTableReference
JoinParenthesisTableReference !Join
QueryDerivedTable !QueryExpression Columns !Alias
InlineDerivedTable !RowValues !Alias !Columns
OpenJsonTableReference !Variable RowPattern SchemaDeclarationItems Alias
SchemaDeclarationItemOpenjson AsJson !ColumnDefinition Mapping
SchemaObjectFunctionTableReference !SchemaObject Parameters Alias
GlobalFunctionTableReference !Name Parameters Alias
ColumnDefinitionBase !ColumnIdentifier !DataType Collation
ColumnReferenceExpression ColumnType MultiPartIdentifier
IntegerLiteral LiteralType Value
NumericLiteral LiteralType Value
RealLiteral LiteralType Value
StringLiteral LiteralType Value IsNational IsLargeObject
BinaryLiteral LiteralType Value IsLargeObject
NullLiteral LiteralType Value
MaxLiteral LiteralType Value
VariableReference Name
GlobalVariableExpression Name
BinaryExpression BinaryExpressionType !FirstExpression !SecondExpression
UnaryExpression UnaryExpressionType !Expression
ParenthesisExpression !Expression
ScalarSubquery !QueryExpression
FunctionCall CallTarget !FunctionName Parameters UniqueRowFilter WithinGroupClause OverClause Collation
MultiPartIdentifierCallTarget !MultiPartIdentifier
OverClause Partitions OrderByClause WindowFrameClause
WindowFrameClause WindowFrameType !Top Bottom
WindowDelimiter WindowDelimiterType OffsetValue
WithinGroupClause !OrderByClause
CastCall !DataType !Parameter Collation
TryCastCall !DataType !Parameter
ConvertCall !DataType !Parameter Style
TryConvertCall !DataType !Parameter Style
CoalesceExpression !Expressions
NullIfExpression !FirstExpression !SecondExpression
IIfCall !Predicate !ThenExpression !ElseExpression
LeftFunctionCall Parameters
RightFunctionCall Parameters
ParameterlessCall ParameterlessCallType
SearchedCaseExpression !WhenClauses ElseExpression
SearchedWhenClause !WhenExpression !ThenExpression
SimpleCaseExpression !InputExpression !WhenClauses ElseExpression
SimpleWhenClause !WhenExpression !ThenExpression
SqlDataTypeReference SqlDataTypeOption Parameters !Name
UserDataTypeReference !Name Parameters
XmlDataTypeReference Name
VectorDataTypeReference Name Dimension
BooleanComparisonExpression ComparisonType !FirstExpression !SecondExpression
BooleanBinaryExpression BinaryExpressionType !FirstExpression !SecondExpression
BooleanNotExpression !Expression
BooleanParenthesisExpression !Expression
BooleanIsNullExpression IsNot !Expression
BooleanInExpression !Expression NotDefined Values Subquery
BooleanLikeExpression !FirstExpression !SecondExpression EscapeExpression NotDefined
BooleanTernaryExpression TernaryExpressionType !FirstExpression !SecondExpression !ThirdExpression
ExistsPredicate !Subquery
InsertStatement !InsertSpecification WithCtesAndXmlNamespaces
InsertSpecification InsertOption !InsertSource !Target Columns
ValuesInsertSource !RowValues
SelectInsertSource !Select
RowValue !ColumnValues
DeleteStatement !DeleteSpecification WithCtesAndXmlNamespaces
DeleteSpecification !Target FromClause WhereClause
UpdateStatement !UpdateSpecification WithCtesAndXmlNamespaces
UpdateSpecification !SetClauses !Target FromClause WhereClause
AssignmentSetClause !Column !NewValue AssignmentKind
CreateTableStatement !SchemaObjectName Definition SelectStatement
TableDefinition !ColumnDefinitions
ColumnDefinition !ColumnIdentifier !DataType Collation Constraints IsMasked MaskingFunction
NullableConstraintDefinition Nullable
AlterTableAddTableElementStatement !SchemaObjectName !Definition
AlterTableAlterColumnStatement !SchemaObjectName !ColumnIdentifier AlterTableAlterColumnOption IsMasked MaskingFunction
TruncateTableStatement !TableName
DropTableStatement IsIfExists !Objects
DropViewStatement IsIfExists !Objects
DropFunctionStatement IsIfExists !Objects
DropSecurityPolicyStatement IsIfExists !Objects
CreateSchemaStatement !Name StatementList
DropSchemaStatement IsIfExists !Schema
CreateViewStatement !SchemaObjectName Columns !SelectStatement ViewOptions
CreateOrAlterViewStatement !SchemaObjectName Columns !SelectStatement ViewOptions
ViewStatementOption OptionKind
IfStatement !Predicate !ThenStatement ElseStatement
BeginEndBlockStatement !StatementList
StatementList Statements
ExecuteStatement !ExecuteSpecification
ExecuteSpecification !ExecutableEntity
ExecutableProcedureReference !ProcedureReference Parameters
ExecutableStringList !Strings
ExecuteParameter !ParameterValue Variable
ProcedureReferenceName !ProcedureReference
ProcedureReference !Name
PredicateSetStatement Options IsOn
SetCommandStatement !Commands
GeneralSetCommand CommandType !Parameter
BeginTransactionStatement
CommitTransactionStatement
RollbackTransactionStatement
InsertBulkStatement !To !ColumnDefinitions Options
InsertBulkColumnDefinition !Column NullNotNull
BulkInsertOptionBase OptionKind
LiteralBulkInsertOption OptionKind Value
CopyStatement !Into !From Options
CopyOption Kind !Value
SingleValueTypeCopyOption !SingleValue
ListTypeCopyOption !Options
CopyColumnOption !ColumnName
CopyCredentialOption !Identity Secret
CreateRoleStatement !Name
GrantStatement !Permissions !Principals WithGrantOption SecurityTargetObject
DenyStatement !Permissions !Principals CascadeOption SecurityTargetObject
RevokeStatement !Permissions !Principals CascadeOption SecurityTargetObject
Permission !Identifiers Columns
SecurityTargetObject ObjectKind !ObjectName Columns
SecurityTargetObjectName !MultiPartIdentifier
SecurityPrincipal PrincipalType Identifier
CreateSecurityPolicyStatement !Name SecurityPolicyOptions !SecurityPredicateActions ActionType
SecurityPredicateAction ActionType SecurityPredicateType !FunctionCall !TargetObjectName SecurityPredicateOperation
SecurityPolicyOption OptionKind OptionState
CreateFunctionStatement !Name Parameters !ReturnType Options
ProcedureParameter !VariableName !DataType
SelectFunctionReturnType !SelectStatement
FunctionOption OptionKind`)

// parseAllowList maps each node to its fields, and each field to whether it is required.
func parseAllowList(text string) map[string]map[string]bool {
	nodes := map[string]map[string]bool{}
	for line := range strings.Lines(strings.TrimSpace(text)) {
		words := strings.Fields(line)
		nodes[words[0]] = map[string]bool{}
		for _, word := range words[1:] {
			field, required := strings.CutPrefix(word, "!")
			nodes[words[0]][field] = required
		}
	}
	return nodes
}
