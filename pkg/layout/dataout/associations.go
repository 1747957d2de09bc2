package dataout

import (
	"github.com/hubweave/hubweave/pkg/extract"
	"github.com/hubweave/hubweave/pkg/hubspot"
	"github.com/hubweave/hubweave/pkg/layout"
	"github.com/hubweave/hubweave/pkg/table"
)

var (
	fromTypeID   = short("FROMOBJECTTYPEID", codeSize, "the id of the pair's first type")
	toTypeID     = short("TOOBJECTTYPEID", codeSize, "the id of the pair's second type")
	linkCategory = short("ASSOCIATIONCATEGORY", codeSize, "`to[].associationTypes[].category`")
	linkTypeID   = bigint("ASSOCIATIONTYPEID", "`to[].associationTypes[].typeId`")
	isMain       = flag("ISMAINASSOCIATIONDEFINITION", "whether `label` is null")
)

// Links returns the feeds of the shared table and of the pair's own.
func (l Layout) Links(pair extract.Pair) []layout.Feed[*hubspot.Link] {
	from, to := idColumns(pair)
	return []layout.Feed[*hubspot.Link]{{
		Shared: true,
		Table: l.table("ASSOCIATIONS", "link and type", []string{"FROMOBJECTTYPEID", "FROMOBJECTID", "TOOBJECTTYPEID"},
			fromTypeID, bigint("FROMOBJECTID", "`from.id`"),
			toTypeID, bigint("TOOBJECTID", "`to[].toObjectId`"),
			linkCategory, linkTypeID),
		Write: func(w *table.Writer, link *hubspot.Link) {
			l.end(w.Text(pair.From.ID).Int(link.From).Text(pair.To.ID).Int(link.To).Text(link.Type.Category).Int(link.Type.ID))
		},
	}, {
		Table: l.table(table.Identifier("ASSOCIATIONS_"+pair.From.Name+"_TO_"+pair.To.Name), "link and type", []string{from},
			bigint(from, "`from.id`"), bigint(to, "`to[].toObjectId`"),
			linkCategory, linkTypeID,
			text("LABEL", "`to[].associationTypes[].label`"), isMain),
		Write: func(w *table.Writer, link *hubspot.Link) {
			l.end(w.Int(link.From).Int(link.To).Text(link.Type.Category).Int(link.Type.ID).
				TextOrNull(link.Type.Label).Bool(link.Type.Label == ""))
		},
	}}
}

// idColumns names a pair's two id columns after its types, where that tells them apart.
func idColumns(pair extract.Pair) (from, to string) {
	from, to = table.Identifier(pair.From.Singular+"_OBJECTID"), table.Identifier(pair.To.Singular+"_OBJECTID")
	if from == to {
		return table.Identifier("FROM_" + from), table.Identifier("TO_" + to)
	}
	return from, to
}

// LinkTypes returns the feed of the table of definitions.
func (l Layout) LinkTypes(pair extract.Pair) []layout.Feed[*hubspot.LinkType] {
	return []layout.Feed[*hubspot.LinkType]{{
		Shared: true,
		Table: l.table("ASSOCIATION_DEFINITIONS", "definition", []string{"FROMOBJECTTYPEID", "TOOBJECTTYPEID", "CATEGORY", "ID"},
			fromTypeID, toTypeID,
			short("CATEGORY", codeSize, "`category`"), bigint("ID", "`typeId`"), text("LABEL", "`label`"), isMain),
		Write: func(w *table.Writer, t *hubspot.LinkType) {
			l.end(w.Text(pair.From.ID).Text(pair.To.ID).Text(t.Category).Int(t.ID).TextOrNull(t.Label).Bool(t.Label == ""))
		},
	}}
}
