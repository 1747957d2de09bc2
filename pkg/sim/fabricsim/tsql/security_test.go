package tsql_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/sim/fabricsim/tsql"
)

func TestCanRead(t *testing.T) {
	engine := open(t, tsql.Config{})
	c := connect(t, engine, "CREATE SCHEMA s", "CREATE ROLE r; CREATE TABLE s.t (a int, b int)")
	for _, step := range []struct {
		batch string
		want  bool
	}{
		{"GRANT INSERT ON s.t TO r", false},
		{"GRANT SELECT ON OBJECT::s.t (a) TO r", true},
		{"REVOKE SELECT ON s.t FROM r", false},
		{"GRANT SELECT ON SCHEMA::s TO r", true},
		{"DENY SELECT (a) ON s.t TO r", true},
		{"DENY SELECT (b) ON s.t TO public", false},
		{"DROP TABLE s.t; CREATE TABLE s.t (a int)", true},
		{"DENY SELECT ON s.t TO r", false},
		{"EXEC sp_rename 's.t', 'u'; EXEC sp_rename 's.u', 't'", false},
	} {
		c.must(step.batch)
		got, err := engine.CanRead("r", "s", "t")
		require.NoError(t, err)
		require.Equal(t, step.want, got, step.batch)
	}
}

func TestProtectionsInTheCatalog(t *testing.T) {
	const (
		grants = `SELECT u.name, p.state_desc, p.permission_name, COL_NAME(p.major_id, p.minor_id)
			FROM sys.database_permissions p JOIN sys.database_principals u ON u.principal_id = p.grantee_principal_id
			WHERE p.class = 1 AND p.major_id = OBJECT_ID(N'[dbo].[T]') ORDER BY 2`
		masks    = "SELECT name, masking_function FROM sys.masked_columns"
		policies = "SELECT p.name, p.is_enabled, d.predicate_definition FROM sys.security_policies p JOIN sys.security_predicates d ON d.object_id = p.object_id WHERE target_object_id = OBJECT_ID('T')"
		control  = "SELECT COUNT(*), HAS_PERMS_BY_NAME('T', 'OBJECT', 'CONTROL') FROM sys.fn_my_permissions(NULL, 'DATABASE') WHERE permission_name = 'CONTROL'"
	)
	eachCollation(t, func(t *testing.T, engine *tsql.Engine) {
		c := connect(t, engine, "CREATE TABLE T (A varchar(9)); CREATE ROLE R",
			"GRANT SELECT ON T TO R WITH GRANT OPTION; DENY SELECT ON T (A) TO R",
			"ALTER TABLE T ALTER COLUMN A ADD MASKED WITH (FUNCTION = 'email()')",
			"CREATE FUNCTION dbo.f(@a varchar(9)) RETURNS TABLE WITH SCHEMABINDING AS RETURN SELECT 1 AS ok WHERE @a = USER_NAME()",
			"CREATE SECURITY POLICY dbo.p ADD FILTER PREDICATE dbo.f(A) ON dbo.T WITH (STATE = ON)")
		c.play([]step{
			{grants, "R,DENY,SELECT,A;R,GRANT_WITH_GRANT_OPTION,SELECT,NULL"},
			{masks, "A,email()"},
			{policies, "p,true,([dbo].[f]([A]))"},
			{control, "1,1"},
			{"INSERT INTO T VALUES ('a'); DELETE FROM T; SELECT COUNT(*) FROM T", "1"},
			{"TRUNCATE TABLE T; SELECT COUNT(*) FROM T", "0"},
			{"GRANT SELECT ON T TO nobody", "!15151"},
		})
		engine.SetSwitches(tsql.Switches{GrantsHidden: true, GrantsRefused: true})
		c.play([]step{
			{grants, ""}, {masks, ""}, {policies, ""}, {control, "0,0"},
			{"GRANT SELECT ON T TO R", "!15247"},
			{"DROP TABLE T", "!3729"},
			{"EXEC sp_rename 'T', 'U'", "!15336"},
		})
		engine.SetSwitches(tsql.Switches{})
		c.play([]step{{"DROP SECURITY POLICY p; DROP TABLE T; CREATE TABLE T (A int)", ""}, {grants, ""}, {masks, ""}, {policies, ""}})
	})
}
