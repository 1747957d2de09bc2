package tsql_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/sim/fabricsim/tsql"
)

const deals = `
CREATE TABLE d (id bigint NOT NULL, owner varchar(20), amount decimal(10,2), closed datetime2(6), props varchar(max));
INSERT INTO d VALUES
 (1, 'Ann', 10.50, '2026-01-31 10:00:00.123456', '{"email":"Zoë@x.io","a-b":"1","tags":["x","y"]}'),
 (2, 'Bob', 20, '2026-03-01', '{"email":"b@x.io"}'),
 (3, 'Ann', NULL, NULL, NULL),
 (4, NULL, 5.25, '2025-12-31 23:59:59', '{}')`

func TestQueries(t *testing.T) {
	eachCollation(t, func(t *testing.T, engine *tsql.Engine) {
		connect(t, engine, deals).play([]step{
			{"select 1;", "1"},
			{"SELECT TOP 2 id FROM [My Sales].dbo.d ORDER BY id DESC", "4;3"},
			{"SELECT DISTINCT owner FROM d ORDER BY owner", "NULL;Ann;Bob"},
			{"SELECT dbo.d.id FROM d ORDER BY amount DESC", "2;1;4;3"},
			{"SELECT id FROM d ORDER BY 1 OFFSET 1 ROWS FETCH NEXT 2 ROWS ONLY", "2;3"},
			{"SELECT id FROM d ORDER BY 1 OFFSET 3 ROWS", "4"},
			{"SELECT owner, COUNT(*) n, SUM(amount) FROM d GROUP BY owner HAVING COUNT_BIG(amount) > 0 ORDER BY n DESC, owner", "Ann,2,10.50;NULL,1,5.25;Bob,1,20.00"},
			{"SELECT UPPER(owner) + '!' FROM d WHERE owner IS NOT NULL GROUP BY owner ORDER BY 1", "ANN!;BOB!"},
			{"SELECT AVG(id), AVG(amount), MIN(owner), MAX(closed), COUNT(DISTINCT owner) FROM d", "2,11.916667,Ann,2026-03-01,2"},
			{"SELECT a.id, b.id FROM d a LEFT JOIN d b ON b.owner = a.owner AND b.id > a.id WHERE a.id < 3 ORDER BY a.id", "1,3;2,NULL"},
			{"SELECT COUNT(*) FROM d a CROSS JOIN d b, (VALUES (1), (2)) v(n)", "32"},
			{"WITH a AS (SELECT id FROM d), b(n) AS (SELECT id * 2 FROM a) SELECT MAX(n) FROM b", "8"},
			{"SELECT id FROM d a WHERE EXISTS (SELECT 1 FROM d b WHERE b.owner = a.owner AND b.id <> a.id) ORDER BY id", "1;3"},
			{"SELECT (SELECT MAX(id) FROM d) WHERE 'Bob' IN (SELECT owner FROM d) AND 7 NOT IN (1, 2) AND 2 BETWEEN 1 AND 3", "4"},
			{"SELECT 2 AS n UNION SELECT 1.5 UNION ALL SELECT 2 ORDER BY n", "1.5;2.0;2.0"},
			{"SELECT owner FROM d EXCEPT SELECT 'Ann' ORDER BY 1", "NULL;Bob"},
			{"SELECT ROW_NUMBER() OVER (PARTITION BY owner ORDER BY id), LAG(id) OVER (ORDER BY id), SUM(id) OVER (ORDER BY id ROWS 1 PRECEDING) FROM d ORDER BY id", "1,NULL,1;1,1,3;2,2,5;1,3,7"},
			{"SELECT STRING_AGG(owner, '|') WITHIN GROUP (ORDER BY id DESC) FROM d", "Ann|Bob|Ann"},
			{"SELECT x.id FROM d OUTER APPLY (SELECT TOP 1 id FROM d b WHERE b.id > d.id ORDER BY id) x ORDER BY d.id", "2;3;4;NULL"},
			{"SELECT value FROM STRING_SPLIT('A,b', ',')", "A;b"},
		})
	})
}

func TestExpressions(t *testing.T) {
	eachCollation(t, func(t *testing.T, engine *tsql.Engine) {
		connect(t, engine).play([]step{
			{"SELECT 7 / 2, -7 / 2, 7 % 4, 7.0 / 2, 1.5 * 1.5, '1' + 2, 'A' + 'b', 'a' + NULL, 1e0 / 4, 10 - 2 - 3", "3,-3,3,3.500000,2.25,3,Ab,NULL,0.25,5"},
			{"SELECT 1 / 0", "!8134"},
			{"SELECT 1.0 / 0", "!8134"},
			{"SELECT 2147483647 + 1", "!8115"},
			{"SELECT CASE WHEN 1 > 2 THEN 'a' ELSE 'B' END, CASE 2 WHEN 2 THEN 1 END, IIF(1 = 1, 1, 0), COALESCE(NULL, 'X'), ISNULL(NULL, 3), NULLIF(1, 1)", "B,1,1,X,3,NULL"},
			{"SELECT CAST(1.9 AS int), TRY_CAST('1.5' AS int), CAST('' AS int), CAST('Éé' AS varchar(3)), CAST(2 AS bit), CAST('a' AS char(2)) + '|'", "1,NULL,0,É,true,a |"},
			{"SELECT CAST('x' AS int)", "!245"},
			{"SELECT CAST('x' AS date)", "!241"},
			{"SELECT CAST('2026-01-02T03:04:05.678Z' AS datetime2(2)), CONVERT(varchar(10), CAST('2026-01-02' AS date), 112), CONVERT(date, '02/01/2026', 103)", "2026-01-02 03:04:05.68,20260102,2026-01-02"},
			{"SELECT CAST(CAST('2026-01-02 03:04:05.5' AS datetime2(3)) AS varchar(30))", "2026-01-02 03:04:05.500"},
			{"SELECT LEN('é '), DATALENGTH('é'), DATALENGTH(N'a'), LEFT('ABc', 2), RIGHT('aBC', 2), SUBSTRING('ABC', 0, 3), TRIM(' A ')", "1,2,2,AB,BC,AB,A"},
			{"SELECT REPLACE('AbC', 'b', 'X'), CHARINDEX('b', 'abab'), CHARINDEX('b', 'abab', 3), CONCAT('A', NULL, 1), CONCAT_WS('-', 'A', 'B'), QUOTENAME('A]')", "AXC,2,4,A1,A-B,[A]]]"},
			{"SELECT ROUND(1.25, 1), ABS(-2), FLOOR(1.5), GREATEST(1, 3), CONVERT(varchar(4), HASHBYTES('MD5', 'A'), 2)", "1.30,2,1.0,3,7FC5"},
			{"SELECT DATEADD(month, 1, '2026-01-31'), DATEDIFF(year, '2025-12-31', '2026-01-01'), DATEDIFF(week, '2026-01-03', '2026-01-04'), EOMONTH('2026-02-03')", "2026-02-28,1,1,2026-02-28"},
			{"SELECT DATEPART(weekday, '2026-01-04'), DATEPART(week, '2026-01-04'), DATENAME(month, '2026-01-04'), DATETRUNC(quarter, '2026-05-05'), YEAR('2026-05-05')", "1,2,January,2026-04-01,2026"},
			{"SELECT 1 WHERE SYSUTCDATETIME() > '2020-01-01' AND GETDATE() > '2020-01-01' AND 'a ' = 'a'", "1"},
			{`SELECT 1 WHERE 'a_1' LIKE 'a[_][0-9]' AND 'a%' LIKE 'a\%' ESCAPE '\' AND 'ab' NOT LIKE 'a.' AND 'ab' LIKE LOWER('A') + '%'`, "1"},
		})
	})
}

func TestJSON(t *testing.T) {
	eachCollation(t, func(t *testing.T, engine *tsql.Engine) {
		c := connect(t, engine, deals)
		c.play([]step{
			{"SELECT JSON_VALUE(props, '$.email') FROM d ORDER BY id", "Zoë@x.io;b@x.io;NULL;NULL"},
			{"SELECT JSON_VALUE(props, '$.email'), COUNT(*) FROM d GROUP BY JSON_VALUE(props, '$.email') ORDER BY 2 DESC OFFSET 0 ROWS FETCH NEXT 1 ROWS ONLY", "NULL,2"},
			{"SELECT CAST(JSON_VALUE(props, '$.\"a-b\"') AS int) FROM d GROUP BY CAST(JSON_VALUE(props, '$.\"a-b\"') AS int) ORDER BY 1", "NULL;1"},
			{`SELECT JSON_VALUE(props, '$.tags'), JSON_VALUE(props, '$.tags[1]'), JSON_VALUE(props, '$.EMAIL'), JSON_QUERY(props, '$.tags'), ISJSON(props) FROM d WHERE id = 1`, `NULL,y,NULL,["x","y"],1`},
			{"SELECT JSON_VALUE(props, '$.a-b') FROM d", "!13607"},
			{"SELECT JSON_VALUE('{', '$.a')", "!13609"},
			{"SELECT JSON_VALUE('{}', 'strict $.a')", "!13608"},
			{"SELECT j.[key], j.value, j.type FROM d CROSS APPLY OPENJSON(props) j WHERE id = 1 ORDER BY 1", `a-b,1,1;email,Zoë@x.io,1;tags,["x","y"],4`},
			{"SELECT [key], value FROM d CROSS APPLY OPENJSON(props, '$.tags') ORDER BY 1", "0,x;1,y"},
			{`SELECT id, email, n FROM d CROSS APPLY OPENJSON(props) WITH (email varchar(max), n int '$."a-b"') ORDER BY id`, "1,Zoë@x.io,1;2,b@x.io,NULL;4,NULL,NULL"},
			{`SELECT a FROM OPENJSON('[{"a":1},{"a":2}]') WITH (a int)`, "1;2"},
		})
		const lengths = "SELECT LEN(JSON_VALUE(@p1, '$.a')), LEN(a) FROM OPENJSON(@p1) WITH (a varchar(max))"
		require.Equal(t, "4000,4000", c.outcome(lengths, `{"a":"`+strings.Repeat("é", 4000)+`"}`))
		require.Equal(t, "NULL,4001", c.outcome(lengths, `{"a":"`+strings.Repeat("é", 4001)+`"}`))
	})
}

func TestRefusals(t *testing.T) {
	connect(t, open(t, tsql.Config{}), deals).play([]step{
		{"SELECT true", "!207"},
		{"SELECT id FROM d WHERE id", "!102"},
		{"SELECT owner FROM d GROUP BY 1", "!164"},
		{"SELECT id FROM d GROUP BY owner", "!8120"},
		{"SELECT owner AS o FROM d GROUP BY o", "!207"},
		{"SELECT id FROM d a JOIN d b ON 1 = 1", "!209"},
		{"SELECT * FROM (SELECT id FROM d ORDER BY id) x", "!1033"},
		{"SELECT (SELECT id FROM d)", "!512"},
		{"SELECT STRING_AGG(REPLICATE('a', 3000), '') FROM d", "!9829"},
		{"WITH r AS (SELECT 1 n UNION ALL SELECT n + 1 FROM r) SELECT * FROM r", "!22424"},
		{"SELECT * FROM (WITH a AS (SELECT 1 n) SELECT n FROM a) x", "!156"},
		{"SELECT id FROM d LIMIT 1", "!102"},
		{"SELECT id FROM d ORDER BY id NULLS LAST", "!102"},
		{"SELECT 1 n UNION SELECT 2 ORDER BY n OFFSET 1 ROWS", "!22424"},
		{"SELECT id::int FROM d", "!22424"},
		{"SELECT 'a' || 'b'", "!22424"},
		{"SELECT id FROM d FOR XML AUTO", "!22424"},
		{"SELECT key FROM OPENJSON('{}')", "!156"},
		{"SELECT length('a')", "!195"},
		{"SELECT current_setting('threads')", "!195"},
		{"SELECT * FROM read_csv('data.csv')", "!208"},
		{"SELECT * FROM [data.csv]", "!208"},
		{"SELECT * FROM tombstones", "!208"},
		{"SELECT * FROM Other.dbo.d", "!208"},
		{"ATTACH 'other.db'", "!2812"},
		{"SELECT 'a", "!105"},
		{"SELECT @x", "!137"},
		{"SELECT " + strings.Repeat("(", 500) + "1" + strings.Repeat(")", 500), "!191"},
		{"SELECT id, OBJECT_ID('d') FROM d", "!15816"},
		{"SELECT 1 FROM sys.tables, d", "!15816"},
		{"SELECT * FROM sys.dm_db_partition_stats", "!15871"},
		{"SET XACT_ABORT ON", "!15869"},
		{"SET STATISTICS IO ON", "!15869"},
		{"SET TRANSACTION ISOLATION LEVEL SNAPSHOT", "!15869"},
		{"BEGIN TRAN named", "!22424"},
		{"SAVE TRAN x", "!22424"},
		{"DROP TABLE d CASCADE", "!102"},
		{"COPY d FROM 'f' WITH (FILE_TYPE = 'PARQUET')", "!102"},
		{"COPY INTO d FROM 'f' WITH (FILE_TYPE 'PARQUET')", "!102"},
		{"CREATE TABLE x (a int NOT, b int)", "!102"},
		{"CREATE TABLE x; SELECT 1 AS a", "!156"},
		{"GRANT SELECT ON d public", "!102"},
		{"IF 1 = 1 BEGIN SELECT 1", "!102"},
		{"SELECT COUNT(*) FROM d", "4"},
	})
}

func TestCollations(t *testing.T) {
	cases := []struct{ batch, sensitive, insensitive string }{
		{"SELECT COUNT(*) FROM T WHERE V = 'é'", "1", "2"},
		{"SELECT COUNT(*) FROM T WHERE V LIKE 'É%'", "1", "2"},
		{"SELECT COUNT(*) FROM T WHERE V IN ('é', 'x')", "1", "2"},
		{"SELECT COUNT(*) FROM T WHERE V IN (SELECT 'é')", "1", "2"},
		{"SELECT COUNT(*) FROM T a JOIN T b ON a.V = b.V", "3", "5"},
		{"SELECT COUNT(DISTINCT V) FROM T", "3", "2"},
		{"SELECT COUNT(*) FROM (SELECT DISTINCT * FROM T) x", "3", "2"},
		{"SELECT COUNT(*) FROM (SELECT V FROM T GROUP BY V) x", "3", "2"},
		{"SELECT COUNT(*) FROM (SELECT V FROM T UNION SELECT 'E') x", "4", "2"},
		{"SELECT COUNT(*) FROM T WHERE V COLLATE Latin1_General_100_BIN2_UTF8 = 'é'", "1", "1"},
		{"SELECT COUNT(*) FROM T a JOIN T b ON a.V = b.[V] COLLATE Latin1_General_100_BIN2_UTF8", "3", "3"},
		{"SELECT COUNT(DISTINCT V COLLATE Latin1_General_100_BIN2_UTF8) FROM T", "3", "3"},
		{"SELECT COUNT(*) FROM T WHERE V = 'é' COLLATE Latin1_General_100_CI_AS_KS_WS_SC_UTF8", "2", "2"},
		{"CREATE TABLE K (V varchar(9) COLLATE Latin1_General_100_BIN2_UTF8); INSERT INTO K SELECT V FROM T; SELECT COUNT(*) FROM K WHERE V + '' = 'é'; DROP TABLE K", "1", "1"},
		{"SELECT REPLACE('aA', 'a', 'X'), CHARINDEX('A', 'aA')", "XA,2", "XX,1"},
		{"SELECT COUNT(*) FROM t", "!208", "3"},
		{"SELECT COUNT(v) FROM T", "!207", "3"},
		{"SELECT COUNT(*) FROM information_schema.tables", "!208", "1"},
		{"SELECT COUNT(*) FROM SYS.TABLES WHERE name = 't'", "!208", "1"},
		{"CREATE TABLE U (a int, A int)", "", "!2705"},
		{"CREATE TABLE t (a int)", "", "!2714"},
		{"SELECT DATABASEPROPERTYEX(DB_NAME(), 'Collation')", tsql.CaseSensitive, tsql.CaseInsensitive},
	}
	const setup = "CREATE TABLE T (V varchar(9)); INSERT INTO T VALUES ('é'), ('É'), ('e')"
	sensitive := connect(t, open(t, tsql.Config{}), setup)
	insensitive := connect(t, open(t, tsql.Config{Collation: tsql.CaseInsensitive}), setup)
	for _, c := range cases {
		sensitive.play([]step{{c.batch, c.sensitive}})
		insensitive.play([]step{{c.batch, c.insensitive}})
	}
}

func TestParametersRoundTrip(t *testing.T) {
	c := connect(t, open(t, tsql.Config{}),
		"CREATE TABLE t (a bit NOT NULL, b smallint, c float, d decimal(38,9), e varchar(max), f varbinary(4), g datetime2(6), h uniqueidentifier)")
	row := []any{
		true, int64(-7), 0.1, "-12345678901234567890.123456789", "'); DROP TABLE t; --\x00\x01\x03😀", []byte{0, 255},
		time.Date(2026, 1, 2, 3, 4, 5, 678901000, time.UTC), "00112233-4455-4677-8899-AABBCCDDEEFF",
	}
	require.Equal(t, []int64{1}, c.must("INSERT INTO t VALUES (@p1, @p2, @p3, @p4, @p5, @p6, @p7, @p8)", row...).counts)
	out := c.must("SELECT * FROM t")
	require.Equal(t, [][]any{row}, out.rows)
	require.Equal(t, tsql.Column{Name: "a", Type: tsql.Type{Kind: tsql.Bit}}, out.columns[0])
	require.Equal(t, tsql.Column{Name: "d", Type: tsql.Type{Kind: tsql.Decimal, Precision: 38, Scale: 9}, Nullable: true}, out.columns[3])
	require.NotEmpty(t, out.infos)
}
