package hubspotsim

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// Owner is someone whom records can be assigned to. Like the other lookups, it marshals as it is served.
type Owner struct {
	ID                      string      `json:"id"`
	Email                   string      `json:"email,omitzero"`
	FirstName               string      `json:"firstName"`
	LastName                string      `json:"lastName"`
	Type                    string      `json:"type"`            // PERSON or QUEUE
	UserID                  int64       `json:"userId,omitzero"` // zero once archived
	UserIDIncludingInactive int64       `json:"userIdIncludingInactive,omitzero"`
	Teams                   []OwnerTeam `json:"teams,omitempty"`
	CreatedAt               time.Time   `json:"createdAt"`
	UpdatedAt               time.Time   `json:"updatedAt"`
	Archived                bool        `json:"archived"`
}

// OwnerTeam is a team that an owner is in.
type OwnerTeam struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Primary bool   `json:"primary"`
}

// User is someone who can sign in to the account.
type User struct {
	ID               string   `json:"id"`
	Email            string   `json:"email"`
	FirstName        string   `json:"firstName,omitzero"`
	LastName         string   `json:"lastName,omitzero"`
	RoleID           string   `json:"roleId,omitzero"`
	RoleIDs          []string `json:"roleIds"`
	PrimaryTeamID    string   `json:"primaryTeamId,omitzero"`
	SecondaryTeamIDs []string `json:"secondaryTeamIds,omitempty"`
	SuperAdmin       bool     `json:"superAdmin"`
}

// Team is a group of users.
type Team struct {
	ID               string   `json:"id"`
	Name             string   `json:"name"`
	UserIDs          []string `json:"userIds"`
	SecondaryUserIDs []string `json:"secondaryUserIds"`
}

// Role is a set of permissions.
type Role struct {
	ID                   string `json:"id"`
	Name                 string `json:"name"`
	RequiresBillingWrite bool   `json:"requiresBillingWrite"`
}

func (o Owner) key() string { return o.ID }

func (t Team) key() string { return t.ID }

func (o *Owner) archive() { o.Archived, o.UserID = true, 0 }

// userID starts with the two users who appear in generated history.
func userID(i int) int64 {
	if i == 0 {
		return 7
	}
	return 9_000_000_011 + int64(i)
}

func (s *Server) definePeople() {
	l, spec := &s.lookups, s.options.Lookups
	l.roles = generate(spec.Roles, func(i int) Role { return Role{idText(int64(501 + i)), l.entryName("Role", i), i == 0} })
	l.teams = generate(spec.Teams, func(i int) Team { return Team{ID: idText(int64(301 + i)), Name: l.entryName("Team", i)} })
	l.users = generate(spec.Users, l.generatedUser)
	for _, u := range l.users {
		if team := findEntry(l.teams, u.PrimaryTeamID); team != nil {
			team.UserIDs = append(team.UserIDs, u.ID)
		}
		for _, id := range u.SecondaryTeamIDs {
			team := findEntry(l.teams, id)
			team.SecondaryUserIDs = append(team.SecondaryUserIDs, u.ID)
		}
	}
	l.owners = generate(spec.Owners+spec.ArchivedOwners, l.generatedOwner)
	for i := range spec.ArchivedOwners {
		l.owners[spec.Owners+i].archive()
	}
}

// generatedUser leaves the first user, a super admin, without a role or a team.
func (l *lookups) generatedUser(i int) User {
	h := mix(l.seed + uint64(i))
	u := User{
		ID: idText(userID(i)), Email: fmt.Sprintf("user%d@example.com", i+1),
		FirstName: pick(firstNames, h), LastName: pick(lastNames, mix(h)), SuperAdmin: i == 0,
	}
	if i > 0 && len(l.roles) > 0 {
		u.RoleID = l.roles[i%len(l.roles)].ID
		u.RoleIDs = []string{u.RoleID}
	}
	if i > 0 && len(l.teams) > 0 {
		u.PrimaryTeamID = l.teams[i%len(l.teams)].ID
	}
	if i%2 == 1 && len(l.teams) > 1 {
		u.SecondaryTeamIDs = []string{l.teams[(i+1)%len(l.teams)].ID}
	}
	return u
}

// generatedOwner is the user with the same index, but the fourth owner is a queue.
func (l *lookups) generatedOwner(i int) Owner {
	o := Owner{ID: idText(int64(101 + i)), Type: "QUEUE"}
	o.CreatedAt, o.UpdatedAt = entryTimes(i)
	if i == 3 {
		return o
	}
	u := l.generatedUser(i)
	o.Type, o.Email, o.FirstName, o.LastName = "PERSON", u.Email, u.FirstName, u.LastName
	o.UserID, o.UserIDIncludingInactive = userID(i), userID(i)
	for _, team := range l.teams {
		if primary := slices.Contains(team.UserIDs, u.ID); primary || slices.Contains(team.SecondaryUserIDs, u.ID) {
			o.Teams = append(o.Teams, OwnerTeam{team.ID, team.Name, primary})
		}
	}
	return o
}

// Owners returns the owners, archived ones included.
func (s *Server) Owners() []Owner { return snapshot(s, &s.lookups.owners) }

// Users returns the users.
func (s *Server) Users() []User { return snapshot(s, &s.lookups.users) }

// Teams returns the teams.
func (s *Server) Teams() []Team { return snapshot(s, &s.lookups.teams) }

// Roles returns the roles.
func (s *Server) Roles() []Role { return snapshot(s, &s.lookups.roles) }

// AddOwner adds an owner, by default a PERSON. Like every method that adds a
// lookup's entry, it fills in a missing id and times, and returns the entry as stored.
func (s *Server) AddOwner(o Owner) Owner {
	o.Type, o.UserIDIncludingInactive = cmp.Or(o.Type, "PERSON"), cmp.Or(o.UserIDIncludingInactive, o.UserID)
	if o.Archived {
		o.archive()
	}
	return addEntry(s, &s.lookups.owners, &o, &o.ID, &o.CreatedAt, &o.UpdatedAt)
}

// ArchiveOwner moves an owner to the archived pass, and takes away its user id.
func (s *Server) ArchiveOwner(id string) error {
	return changeEntry(s, &s.lookups.owners, "owner", id, func(o *Owner) {
		o.archive()
		o.UpdatedAt = s.after(o.UpdatedAt)
	})
}

// AddUser adds a user. It changes no team or owner.
func (s *Server) AddUser(u User) User { return addEntry(s, &s.lookups.users, &u, &u.ID) }

// AddTeam adds a team. It changes no user or owner.
func (s *Server) AddTeam(t Team) Team { return addEntry(s, &s.lookups.teams, &t, &t.ID) }

// AddRole adds a role.
func (s *Server) AddRole(r Role) Role { return addEntry(s, &s.lookups.roles, &r, &r.ID) }
