package mart

import (
	"fmt"

	"github.com/hubweave/hubweave/pkg/table"
)

// history returns the model of the revisions of a deal or a company.
func history(of string) func(*query) selection {
	return func(q *query) selection {
		revision := q.raw(of + "_property_history")
		id, field, at := revision.get(of+"_id"), revision.get("name"), revision.get("timestamp")
		part := func(text string) string { return "COALESCE(" + text + ", '_dbt_utils_surrogate_key_null_'), '-'" }
		key := fmt.Sprintf("CONCAT(%s, %s, %s, %s)", part(field.sql), part(q.cast(id.sql, table.Text)), part(q.TimeText(at.sql)), sourceRelation)
		return selection{
			columns: []column{
				sourceRelation, id, field.as("field_name"), revision.get("source").as("change_source"), revision.get("source_id").as("change_source_id"),
				at.as("valid_from"), revision.get("value").as("new_value"),
				computed("valid_to", table.Timestamp, "`valid_from` of the field's next revision; NULL in the newest",
					fmt.Sprintf("LEAD(%[1]s) OVER (PARTITION BY %[2]s, %[3]s ORDER BY %[1]s)", at, id, field)),
				computed("id", table.Text, "the MD5 of field, record and `valid_from`, written as `amount-42-2026-01-02 03:04:05.678000-`", q.MD5(key)),
			},
			from: revision.sql,
		}
	}
}
