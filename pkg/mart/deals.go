package mart

import (
	"fmt"
	"slices"

	"github.com/hubweave/hubweave/pkg/layout/fivetran"
	"github.com/hubweave/hubweave/pkg/table"
)

// survivingDeals has the deals that were not merged away, each with those that were merged into it.
func survivingDeals(q *query) relation {
	deal, merged := q.raw("deal"), q.raw("merged_deal")
	id, loser := deal.get("deal_id"), merged.get("merged_deal_id")
	merges := q.grouped("merges", merged.sql, merged.get("deal_id"), q.idArray("merged_deal_ids", loser))
	return q.with("surviving_deals", selection{
		columns: []column{
			sourceRelation, deal.get("property_dealname").as("deal_name"), deal.get("property_closedate").as("closed_date"),
			deal.get("property_createdate").as("created_date"), deal.get("is_deleted").or(deal.get(fivetran.Deleted)).as("is_deal_deleted"),
			deal.get(fivetran.Synced), id, deal.get("deal_pipeline_id"), deal.get("deal_pipeline_stage_id"), deal.get("owner_id"), deal.get("portal_id"),
			deal.get("property_description").as("description"), deal.get("property_amount").as("amount"), merges.get("merged_deal_ids"),
		},
		from: deal.sql + merges.on("deal_id", id) + fmt.Sprintf(" WHERE NOT EXISTS (SELECT 1 FROM %s WHERE %s = %s)", merged.sql, loser, id),
	})
}

func dealsEnhanced(q *query) selection {
	deal, pipeline, stage := survivingDeals(q), q.raw("deal_pipeline"), q.raw("deal_pipeline_stage")
	owners := q.with("owners_enhanced", ownersEnhanced(q))
	return selection{
		columns: slices.Concat(deal.columns, []column{
			q.orFalse(pipeline.get(fivetran.Deleted)).as("is_deal_pipeline_deleted"), pipeline.get("label").as("pipeline_label"),
			pipeline.get("active").as("is_pipeline_active"), q.orFalse(stage.get(fivetran.Deleted)).as("is_deal_pipeline_stage_deleted"),
			pipeline.get("created_at").as("deal_pipeline_created_at"), pipeline.get("updated_at").as("deal_pipeline_updated_at"),
			stage.get("label").as("pipeline_stage_label"),
		}, owners.except(sourceRelation.Name, "owner_id")),
		from: deal.sql + pipeline.on("pipeline_id", deal.get("deal_pipeline_id")) + stage.on("stage_id", deal.get("deal_pipeline_stage_id")) +
			owners.on("owner_id", deal.get("owner_id")),
	}
}

func deals(q *query) selection { return withEngagementCounts(q, "deal", dealsEnhanced(q)) }

func dealStages(q *query) selection {
	stay, deal, pipeline, stage := q.raw("deal_stage"), survivingDeals(q), q.raw("deal_pipeline"), q.raw("deal_pipeline_stage")
	return selection{
		columns: []column{
			sourceRelation,
			computed("deal_stage_id", table.Text, "`deal_stage.deal_id`, a hyphen, and the row's position in the deal by `date_entered`, from 1",
				fmt.Sprintf("CONCAT(%[1]s, '-', ROW_NUMBER() OVER (PARTITION BY %[1]s ORDER BY %[2]s))", stay.get("deal_id"), stay.get("date_entered"))),
			deal.get("deal_id"), deal.get("deal_name"), deal.get("merged_deal_ids"),
			stay.get("_fivetran_start").as("date_stage_entered"), stay.get("_fivetran_end").as("date_stage_exited"), stay.get("_fivetran_active").as("is_stage_active"),
			stay.get("value").as("pipeline_stage_id"), stage.get("label").as("pipeline_stage_label"),
			stage.get("pipeline_id"), pipeline.get("label").as("pipeline_label"), stay.get("source"), stay.get("source_id"),
			stage.get("active").as("is_pipeline_stage_active"), pipeline.get("active").as("is_pipeline_active"),
			stage.get("is_closed").or(stage.get("closed_won")).as("is_pipeline_stage_closed"),
			stage.get("display_order").as("pipeline_stage_display_order"), pipeline.get("display_order").as("pipeline_display_order"),
			stage.get("probability").as("pipeline_stage_probability"),
			q.orFalse(pipeline.get(fivetran.Deleted)).as("is_deal_pipeline_deleted"), q.orFalse(stage.get(fivetran.Deleted)).as("is_deal_pipeline_stage_deleted"),
			q.orFalse(deal.get("is_deal_deleted")),
			stage.get("created_at").as("deal_pipeline_stage_created_at"), stage.get("updated_at").as("deal_pipeline_stage_updated_at"),
		},
		// The pipeline is that of the stage, which the deal may have left since.
		from: stay.sql + stage.on("stage_id", stay.get("value")) + pipeline.on("pipeline_id", stage.get("pipeline_id")) + deal.on("deal_id", stay.get("deal_id")),
	}
}
