package tsql_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/sim/fabricsim/tsql"
)

func list(n int, format string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i+1)
	}
	return strings.Join(items, ", ")
}

func TestTypesAndLimits(t *testing.T) {
	c := connect(t, open(t, tsql.Config{}), "CREATE TABLE t (n int NOT NULL, s varchar(4), big varchar(max))")
	for _, typ := range strings.Fields("nvarchar(9) nchar text ntext datetime smalldatetime datetimeoffset tinyint money image json xml geography sysname vector(3)") {
		c.play([]step{{"CREATE TABLE x (a " + typ + ")", "!24574"}})
	}
	c.play([]step{
		{"CREATE TABLE x (a datetime2)", "!24597"},
		{"CREATE TABLE x (a time(7))", "!24597"},
		{"CREATE TABLE x (a varchar(8001))", "!131"},
		{"CREATE TABLE x (a boolean)", "!2715"},
		{"CREATE TABLE x (a int PRIMARY KEY)", "!24584"},
		{"CREATE TABLE x (a int, PRIMARY KEY (a))", "!24584"},
		{"CREATE TABLE x (a int DEFAULT 1)", "!24584"},
		{"CREATE TABLE x (a int,)", "!102"},
		{"CREATE INDEX i ON t (n)", "!22424"},
		{"CREATE TABLE x AS SELECT GETDATE() AS a", "!24574"},
		{"CREATE TABLE x AS SELECT JSON_VALUE(big, '$.a') AS a FROM t", "!24574"},
		{"SELECT N'a' AS a INTO x", "!24574"},
		{"CREATE TABLE x AS SELECT SYSUTCDATETIME() AS a", "!24597"},
		{"CREATE TABLE [a/b] (a int)", "!24735"},
		{"CREATE TABLE [a.] (a int)", "!24735"},
		{"CREATE TABLE " + strings.Repeat("x", 129) + " (a int)", "!103"},
		{"CREATE TABLE " + strings.Repeat("x", 128) + " (a int)", ""},
		{"CREATE TABLE x (" + list(1025, "c%d int") + ")", "!1702"},
		{"CREATE TABLE x (" + list(1024, "c%d int") + ")", ""},
		{"ALTER TABLE x ADD more int", "!1702"},
		{"INSERT INTO t (n) VALUES " + list(1001, "(%d)"), "!10738"},
		{"INSERT INTO t (n) VALUES " + list(1000, "(%d)"), ""},
		{"INSERT INTO t (n, s) VALUES (1, 'éé')", ""},
		{"INSERT INTO t (n, s) VALUES (1, 'ééa')", "!2628"},
		{"UPDATE t SET s = s + 'a'", "!2628"},
		{"INSERT INTO t (s) VALUES ('a')", "!515"},
		{"INSERT INTO t VALUES (1)", "!213"},
		{"INSERT INTO t (n, big) VALUES (1, REPLICATE(CAST('a' AS varchar(max)), 16000000))", ""},
		{"INSERT INTO t (n, big) VALUES (1, REPLICATE(CAST('a' AS varchar(max)), 16000001))", "!8152"},
		{"SELECT COUNT(*) FROM t", "1002"},
	})
	require.Equal(t, "1", c.outcome("SELECT 1", make([]any, 2098)...))
	require.Equal(t, "!8003", c.outcome("SELECT 1", make([]any, 2099)...))
}

func TestDefinitions(t *testing.T) {
	eachCollation(t, func(t *testing.T, engine *tsql.Engine) {
		connect(t, engine).play([]step{
			{"CREATE TABLE s.t (a int)", "!2760"},
			{"IF SCHEMA_ID('s') IS NULL CREATE SCHEMA s", "!156"},
			{"CREATE SCHEMA s; SELECT 1", "!156"},
			{"IF NOT EXISTS (SELECT 1 FROM sys.schemas WHERE name = 's') EXEC('CREATE SCHEMA ' + '[s]')", ""},
			{"CREATE SCHEMA s", "!2714"},
			{`CREATE TABLE s.[a]]'."b] ("c""d" int); INSERT INTO "s"."a]'.""b" VALUES (1)`, ""},
			{`EXEC sp_rename N'[s].[a]]''."b]', N't'; SELECT [c"d] FROM s.t`, "1"},
			{"IF OBJECT_ID('[My Sales].s.t', 'U') IS NOT NULL SELECT 'yes' ELSE SELECT 'no'", "yes"},
			{"IF OBJECT_ID('s.t', 'V') IS NOT NULL SELECT 'yes' ELSE BEGIN SELECT 'no' END", "no"},
			{"ALTER TABLE s.t ADD b varchar(max) NULL, c decimal(9,2)", ""},
			{"ALTER TABLE s.t ADD d int NOT NULL", "!4901"},
			{"SELECT COLUMN_NAME, DATA_TYPE, CHARACTER_MAXIMUM_LENGTH, NUMERIC_SCALE FROM INFORMATION_SCHEMA.COLUMNS WHERE TABLE_NAME = 't' ORDER BY ORDINAL_POSITION", `c"d,int,NULL,0;b,varchar,-1,NULL;c,decimal,NULL,2`},
			{"SELECT y.name, TYPE_NAME(c.user_type_id) FROM sys.columns c JOIN sys.types y ON y.user_type_id = c.user_type_id WHERE object_id = OBJECT_ID('s.t') AND column_id = 2", "varchar,varchar"},
			{"SELECT SCHEMA_NAME(schema_id), OBJECT_NAME(object_id) FROM sys.objects WHERE type = 'U' AND object_id = OBJECT_ID('s.' + name)", "s,t"},
			{"CREATE TABLE s.u AS SELECT *, 2 AS two FROM s.t; SELECT * FROM s.u", "1,NULL,NULL,2"},
			{"EXEC sp_rename 's.none', 'x'", "!15225"},
			{"EXEC sp_rename 's.none', 'x', 'OBJECT'", "!15248"},
			{"EXEC sp_rename 's.u', 't'", "!15335"},
			{"EXEC sp_rename 's.u', '[w]'; SELECT name FROM sys.tables ORDER BY object_id", "t;[w]"},
			{"SELECT 1; CREATE VIEW s.v AS SELECT b FROM s.t", "!156"},
			{"CREATE VIEW s.v WITH SCHEMABINDING AS SELECT b FROM s.t", ""},
			{"SELECT referenced_entity_name, is_schema_bound_reference FROM sys.sql_expression_dependencies WHERE referenced_id = OBJECT_ID('s.t')", "t,true"},
			{"DROP TABLE s.t", "!3729"},
			{"EXEC sp_rename 's.t', 'x'", "!15336"},
			{"CREATE OR ALTER VIEW s.v AS WITH c AS (SELECT b FROM s.t) SELECT b FROM c", ""},
			{"DROP TABLE s.t; SELECT * FROM s.v", "!208"},
			{"EXEC sp_rename 's.[[w]]]', 't'; SELECT COUNT(*) FROM s.v", "1"},
			{"TRUNCATE TABLE s.t; SELECT COUNT(*) FROM s.v", "0"},
			{"DROP TABLE s.none", "!3701"},
			{"DROP SCHEMA s", "!3729"},
			{"DROP TABLE IF EXISTS s.none, s.t; DROP VIEW s.v; DROP SCHEMA s; DROP SCHEMA IF EXISTS s", ""},
			{"SELECT COUNT(*), SERVERPROPERTY('EngineEdition') FROM INFORMATION_SCHEMA.TABLES", "0,11"},
		})
	})
}

func TestChanges(t *testing.T) {
	connect(t, open(t, tsql.Config{}), "CREATE TABLE t (k int, v varchar(9)); CREATE TABLE u (k int, v varchar(9))").play([]step{
		{"INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c'); INSERT INTO u (v, k) SELECT v + v, k FROM t WHERE k > 1", ""},
		{"BEGIN TRAN; DELETE FROM t WHERE EXISTS (SELECT 1 FROM u WHERE u.k = t.k); SELECT * FROM t", "1,a"},
		{"INSERT INTO t SELECT * FROM u; UPDATE t SET k = k * 10 WHERE k IN (SELECT 1 UNION SELECT 2); SELECT * FROM t ORDER BY k", "3,cc;10,a;20,bb"},
		{"ALTER TABLE t ADD n int; UPDATE t SET n = 1 WHERE k = 20; COMMIT; SELECT * FROM t ORDER BY k", "3,cc,NULL;10,a,NULL;20,bb,1"},
		{"UPDATE x SET v = u.v FROM t x JOIN u ON u.k < x.k AND u.k = 2; SELECT DISTINCT v FROM t", "bb"},
		{"DELETE x FROM dbo.t AS x JOIN u ON u.k < x.k WHERE x.k > 3; SELECT k FROM t", "3"},
		{"BEGIN TRAN; DELETE FROM t; DROP TABLE t; EXEC sp_rename 'u', 't'; COMMIT; SELECT COUNT(*) FROM t", "2"},
	})
}

func TestRenameTakesParameters(t *testing.T) {
	c := connect(t, open(t, tsql.Config{}), "CREATE TABLE a (n int)")
	require.Equal(t, []int32{15477}, c.must("EXEC sp_rename @newname = @p2, @objname = @p1", "[dbo].[a]", "b").infos)
	require.Equal(t, "b", c.outcome("SELECT name FROM sys.tables"))
}

func TestLakehouseEndpointIsReadOnly(t *testing.T) {
	connect(t, open(t, tsql.Config{ReadOnly: true})).play([]step{
		{"CREATE SCHEMA s", ""},
		{"CREATE TABLE s.t (a int)", "!368"},
		{"SELECT 1 AS a INTO s.t", "!368"},
	})
}

func TestFileKeepsDataAndCatalog(t *testing.T) {
	cfg := tsql.Config{Path: filepath.Join(t.TempDir(), "warehouse.duckdb")}
	t.Run("write", func(t *testing.T) {
		connect(t, open(t, cfg), "CREATE TABLE a (n int); INSERT INTO a VALUES (1), (2); DELETE FROM a WHERE n = 1",
			"EXEC sp_rename 'a', 'b'; CREATE ROLE r; GRANT SELECT ON b TO r", "BEGIN TRAN; DROP TABLE b")
	})
	engine := open(t, cfg)
	connect(t, engine).play([]step{{"CREATE TABLE c (n int); SELECT n FROM b", "2"}})
	readable, err := engine.CanRead("r", "dbo", "b")
	require.NoError(t, err)
	require.True(t, readable)
}
