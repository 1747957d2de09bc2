package hubspotsim

import (
	"math"
	"slices"
	"time"
)

// Demo is a small, realistic and awkward account of 1,000 records, with no
// limits or latency. The ids of its custom type, "cars", are above 2^53.
func Demo() Options {
	return Options{
		Seed: 1,
		Types: []TypeSpec{
			{Name: "contacts", Records: 560, Archived: 12, Properties: 40, Fill: 0.4, Revisions: 1.5, Awkward: true},
			{Name: "companies", Records: 120, Archived: 3, Properties: 30, Fill: 0.45, Revisions: 1.5, Awkward: true},
			{Name: "deals", Records: 200, Archived: 5, Properties: 30, Fill: 0.45, Revisions: 2, Awkward: true},
			{Name: "tickets", Records: 80, Revisions: 1.5},
			{Name: "cars", ID: "2-12345", Records: 40, FirstID: 1<<53 + 1, Revisions: 1.5, Awkward: true},
		},
		Pairs: []PairSpec{
			{From: "contacts", To: "companies", PerRecord: 1.1, Labels: []string{"Billing contact", "Décideur"}, Busiest: 520},
			{From: "deals", To: "contacts", PerRecord: 1.5, Labels: []string{"Champion"}},
			{From: "deals", To: "companies", PerRecord: 0.9},
			{From: "tickets", To: "contacts", PerRecord: 0.9},
			{From: "companies", To: "companies", PerRecord: 0.2},
			{From: "2-12345", To: "contacts", PerRecord: 1.2, Labels: []string{"Driver"}},
		},
		Events: []EventSpec{
			{Name: "e_visited_page", Count: 450, Awkward: true, Rare: []string{"hs_utm_campaign"},
				Properties: []string{"hs_url", "hs_title", "hs_referrer", "hs_browser", "hs_city"}},
			{Name: "test_drive", Count: 120, Awkward: true, Properties: []string{"model", "hs_city", "notes"}},
		},
		Lookups: LookupSpec{
			Owners: 4, ArchivedOwners: 2, Users: 4, Teams: 3, Roles: 2, Pipelines: 2,
			Lists: 3, MembersPerList: 260, UnservedLists: 1, MarketingEmails: 6, EmailEvents: 150, Forms: 5, SubmissionsPerForm: 55,
		},
	}
}

// Reference is the account that speed is measured on: 150,000 wide records
// behind the limits of an Enterprise account, with realistic latency.
func Reference() Options {
	shape := func(name string, records, properties int) TypeSpec {
		return TypeSpec{Name: name, Records: records, Properties: properties, NameLength: 25, Fill: 0.15, Revisions: 1.5}
	}
	return Options{
		Seed:  1,
		Types: []TypeSpec{shape("contacts", 100_000, 400), shape("companies", 20_000, 250), shape("deals", 30_000, 300)},
		Pairs: []PairSpec{
			{From: "contacts", To: "companies", PerRecord: 1},
			{From: "deals", To: "contacts", PerRecord: 1.5},
			{From: "deals", To: "companies", PerRecord: 1},
		},
		Limits: Limits{General: 190, Associations: 150, Search: 5, Daily: 1_000_000, DailyAssociations: 500_000},
		Latency: Latency{
			Base:                300 * time.Millisecond,
			PerRecord:           2 * time.Millisecond,
			PerHistoryRecord:    4 * time.Millisecond,
			PerAssociationInput: 200 * time.Microsecond,
		},
	}
}

// Scaled returns the options with the numbers of records, events, memberships and submissions multiplied by factor.
func (o Options) Scaled(factor float64) Options {
	scale := func(n *int) { *n = int(math.Round(float64(*n) * factor)) }
	o.Types, o.Events = slices.Clone(o.Types), slices.Clone(o.Events)
	for i := range o.Types {
		scale(&o.Types[i].Records)
		scale(&o.Types[i].Archived)
	}
	for i := range o.Events {
		scale(&o.Events[i].Count)
	}
	scale(&o.Lookups.MembersPerList)
	scale(&o.Lookups.EmailEvents)
	scale(&o.Lookups.SubmissionsPerForm)
	return o
}
