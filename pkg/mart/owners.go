package mart

import (
	"fmt"
	"slices"

	"github.com/hubweave/hubweave/pkg/table"
)

func ownersEnhanced(q *query) selection {
	owner, teams, users, role := q.raw("owner"), ownerTeams(q), q.raw("users"), q.raw("role")
	userID := owner.get("active_user_id")
	return selection{
		columns: slices.Concat([]column{
			sourceRelation, owner.get("owner_id"), userID.as("owner_active_user_id"), owner.get("email").as("owner_email_address"),
			// The layout writes an empty part as NULL, which must not take the other part with it.
			computed("owner_full_name", table.Text, "`owner.first_name`, a space and `owner.last_name`, trimmed; NULL if it has neither",
				fmt.Sprintf("NULLIF(TRIM(CONCAT(%s, ' ', %s)), '')", owner.get("first_name"), owner.get("last_name"))),
		}, teams.except("owner_id"), []column{users.get("role_id").as("owner_role_id"), role.get("name").as("owner_role_name")}),
		from: owner.sql + teams.on("owner_id", owner.get("owner_id")) +
			users.on("id", column{sql: q.cast(userID.sql, table.Text)}) + role.on("id", users.get("role_id")),
	}
}

// ownerTeams has a row for each owner who is in a team. As in the package, teams that an owner has left still count.
func ownerTeams(q *query) relation {
	member, team := q.raw("owner_team"), q.raw("team")
	primary := func(name string, c column) column {
		return computed(name, c.Type, "the highest "+c.Source+" with `owner_team.is_team_primary`",
			fmt.Sprintf("MAX(CASE WHEN %s = 1 THEN %s END)", member.get("is_team_primary"), c))
	}
	all := func(name string, c column) column {
		return computed(name, table.Text, c.Source+" of each team that the owner is or was in, by id, with commas between", q.Joined(c.sql, team.get("id").sql))
	}
	return q.grouped("teams_of_owners", member.sql+team.on("id", member.get("team_id")), member.get("owner_id"),
		primary("owner_primary_team_id", member.get("team_id")), primary("owner_primary_team_name", team.get("name")),
		all("owner_all_team_ids", team.get("id")), all("owner_all_team_names", team.get("name")))
}
