package dataout

import (
	"strings"

	"github.com/hubweave/hubweave/pkg/extract"
	"github.com/hubweave/hubweave/pkg/hubspot"
	"github.com/hubweave/hubweave/pkg/layout"
	"github.com/hubweave/hubweave/pkg/table"
)

// lookup is the table of one lookup.
type lookup struct {
	grain string
	// key is how many of the first fields identify a row.
	key int
	// rows is nil where each entry is one row.
	rows   func(*hubspot.Item) []*hubspot.Item
	fields []layout.Field
}

// field is a column whose name is its path's last part in upper case, unless "NAME=" comes first.
func field(kind table.Type, size int, spec string) layout.Field {
	name, path, named := strings.Cut(spec, "=")
	if !named {
		name, path = table.Identifier(spec[strings.LastIndex(spec, ".")+1:]), spec
	}
	return layout.At(table.Column{Name: name, Type: kind, Size: size}, path)
}

func number(spec string) layout.Field { return field(table.BigInt, 0, spec) }
func yesNo(spec string) layout.Field  { return field(table.Bool, 0, spec) }
func moment(spec string) layout.Field { return field(table.Timestamp, 0, spec) }
func code(spec string) layout.Field   { return field(table.Text, nameSize, spec) }
func words(spec string) layout.Field  { return field(table.Text, 0, spec) }

var (
	createdAt, updatedAt, archived = moment("createdAt"), moment("updatedAt"), yesNo("archived")

	ofType      = layout.At(objectTypeID, "../objectTypeId")
	ofOuterType = layout.At(objectTypeID, "../../objectTypeId")
)

var lookups = map[string]lookup{
	"owners": {"owner", 1, nil, []layout.Field{number("OWNERID=id"), number("userId"), number("userIdIncludingInactive"),
		words("email"), words("firstName"), words("lastName"), code("type"), words("teams"), archived, createdAt, updatedAt}},
	"teams": {"team", 1, nil, []layout.Field{number("TEAMID=id"), words("name"), words("userIds"), words("secondaryUserIds")}},
	"users": {"user", 1, nil, []layout.Field{number("USERID=id"), words("email"), words("firstName"), words("lastName"),
		number("roleId"), words("roleIds"), number("primaryTeamId"), words("secondaryTeamIds"), yesNo("superAdmin")}},
	"roles": {"role", 1, nil, []layout.Field{number("ROLEID=id"), words("name"), yesNo("requiresBillingWrite")}},

	"pipelines": {"pipeline", 2, nil, []layout.Field{ofType, code("PIPELINEID=id"), words("label"), number("displayOrder"), archived, createdAt, updatedAt}},
	"pipeline_stages": {"stage", 3, layout.Each("stages"), []layout.Field{ofOuterType, layout.At(short("PIPELINEID", nameSize, "the pipeline's `id`"), "../id"),
		code("STAGEID=id"), words("label"), number("displayOrder"), words("metadata"), yesNo("metadata.isClosed"), archived, createdAt, updatedAt}},

	"property_definitions": {"property", 2, nil, []layout.Field{ofType, code("name"), words("label"), words("description"), code("groupName"),
		code("type"), code("fieldType"), code("referencedObjectType"), yesNo("calculated"), words("calculationFormula"), yesNo("hidden"),
		yesNo("hasUniqueValue"), yesNo("hubspotDefined"), yesNo("modificationMetadata.readOnlyValue"), number("displayOrder"), createdAt, updatedAt}},
	"property_options": {"option", 3, layout.Each("options"), []layout.Field{ofOuterType, layout.At(short("NAME", nameSize, "the property's `name`"), "../name"),
		words("value"), words("label"), words("description"), number("displayOrder"), yesNo("hidden")}},
	"object_type_definitions": {"object type", 1, nil, []layout.Field{code("objectTypeId"), code("name"), code("fullyQualifiedName"),
		words("SINGULARLABEL=labels.singular"), words("PLURALLABEL=labels.plural"), code("primaryDisplayProperty"), words("requiredProperties")}},

	"lists": {"list", 1, nil, []layout.Field{number("listId"), words("name"), code("objectTypeId"), code("LISTTYPE=processingType"), code("processingStatus"),
		number("SIZE=additionalProperties.hs_list_size"), number("listVersion"), number("createdById"), number("updatedById"),
		createdAt, updatedAt, moment("filtersUpdatedAt")}},
	"list_memberships": {"member of a list", 3, nil, []layout.Field{layout.At(bigint("LISTID", "the list's `listId`"), "../id"), ofType,
		number("OBJECTID=recordId"), moment("ADDEDAT=membershipTimestamp")}},

	"marketing_emails": {"email", 1, nil, []layout.Field{number("EMAILID=id"), words("name"), words("subject"), code("state"), code("type"), code("subcategory"),
		words("from.fromName"), words("from.replyTo"), words("RECIPIENTS=to"), words("content"), code("campaign"), words("campaignName"),
		number("primaryEmailCampaignId"), words("allEmailCampaignIds"), yesNo("isPublished"), yesNo("isTransactional"), yesNo("isAb"),
		moment("publishDate"), moment("publishedAt"), archived, createdAt, updatedAt}},
	"email_events": {"event", 2, nil, []layout.Field{code("id"), moment("CREATEDAT=created"), code("type"), words("recipient"), number("emailCampaignId"),
		number("appId"), words("url"), words("userAgent"), words("browser"), words("location"), yesNo("filteredEvent")}},

	"forms": {"form", 1, nil, []layout.Field{code("FORMID=id"), words("name"), code("formType"), words("fieldGroups"), words("configuration"),
		words("displayOptions"), archived, createdAt, updatedAt}},
	"form_submissions": {"submission", 1, nil, []layout.Field{layout.At(short("FORMID", nameSize, "the form's `id`"), "../id"),
		code("conversionId"), moment("submittedAt"), words("pageUrl"), words("FIELDVALUES=values")}},
}

// Items returns the feeds of the tables of a source's lookups.
func (l Layout) Items(source extract.Lookup) (feeds []layout.Feed[*hubspot.Item]) {
	for _, name := range source.Names {
		t := lookups[name]
		columns := layout.Columns(t.fields)
		definition := l.table(table.Identifier(name), t.grain, table.Table{Columns: columns[:t.key]}.ColumnNames(), columns...)
		feeds = append(feeds, layout.ItemFeed(definition, t.fields, t.rows, l.Ingested))
	}
	return feeds
}
