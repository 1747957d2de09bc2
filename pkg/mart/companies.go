package mart

import "github.com/hubweave/hubweave/pkg/layout/fivetran"

func companies(q *query) selection {
	company := q.raw("company")
	property := func(name string) column { return company.get("property_" + name).as(name) }
	return withEngagementCounts(q, "company", selection{
		columns: []column{
			sourceRelation, company.get("id").as("company_id"), company.get("is_deleted").or(company.get(fivetran.Deleted)).as("is_company_deleted"),
			company.get(fivetran.Synced), property("name").as("company_name"), property("description"), property("createdate").as("created_date"),
			property("industry"), property("address").as("street_address"), property("address_2").as("street_address_2"),
			property("city"), property("state"), property("country"), property("annualrevenue").as("company_annual_revenue"),
		},
		from: company.sql,
	})
}
