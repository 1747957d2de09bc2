package fivetran

import (
	"slices"

	"github.com/hubweave/hubweave/pkg/extract"
	"github.com/hubweave/hubweave/pkg/hubspot"
	"github.com/hubweave/hubweave/pkg/layout"
	"github.com/hubweave/hubweave/pkg/table"
)

var linkTables = []string{"deal_company", "deal_contact", "engagement_deal", "engagement_company", "engagement_contact",
	"ticket_company", "ticket_contact", "ticket_deal", "ticket_engagement"}

// side is what the tables of links call a type.
func (t recordTable) side() string {
	if t.engagement != "" {
		return "engagement"
	}
	return t.name
}

// Links returns the feed of a pair's table, if it has one in that direction. A
// link that has gone does not stay, as nothing that reads the table would see a flag.
func (l Layout) Links(pair extract.Pair) []layout.Feed[*hubspot.Link] {
	from, to := recordTables[pair.From.ID], recordTables[pair.To.ID]
	name := from.side() + "_" + to.side()
	if !slices.Contains(linkTables, name) {
		return nil
	}
	columns := []table.Column{column(from.side()+"_id", table.BigInt, "`from.id`"), column(to.side()+"_id", table.BigInt, "`to[].toObjectId`"),
		column("type_id", table.BigInt, "`to[].associationTypes[].typeId`"), code("category", "`to[].associationTypes[].category`")}
	if from.engagement != "" {
		columns = append(columns, code("engagement_type", "the first type of the pair, in upper case"))
	}
	return []layout.Feed[*hubspot.Link]{{
		Shared: true,
		Table:  l.table(name, "link and type", 4, nil, columns...),
		Write: func(w *table.Writer, link *hubspot.Link) {
			if w.Int(link.From).Int(link.To).Int(link.Type.ID).Text(link.Type.Category); from.engagement != "" {
				w.Text(from.engagement)
			}
			l.end(w)
		},
	}}
}
