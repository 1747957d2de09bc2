package hubspotsim

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

func (s *Server) accountDetails(c *call) *apiError {
	now := s.Now().In(s.zone)
	_, offset := now.Zone()
	return s.reply(c, object{
		"portalId": s.options.PortalID, "accountType": "STANDARD", "timeZone": s.options.TimeZone,
		"utcOffset": now.Format("-07:00"), "utcOffsetMilliseconds": offset * 1000, "companyCurrency": "USD",
		"additionalCurrencies": []string{}, "uiDomain": "app.hubspot.com", "dataHostingLocation": "na1",
	})
}

func (s *Server) dailyUsage(c *call) *apiError {
	t := &s.traffic
	t.mu.Lock()
	defer t.mu.Unlock()
	return s.reply(c, object{"results": []object{{
		"name": "private-apps-api-calls-daily", "usageLimit": t.limits.Daily, "currentUsage": t.used,
		"collectedAt": timeText(s.millis()), "resetsAt": timeText(t.resetsAt.UnixMilli()), "fetchStatus": "SUCCESS",
	}}})
}

func (s *Server) enablement(c *call) *apiError {
	enabled := map[string]bool{}
	for _, info := range standardTypes {
		if info.has(needsActivation) {
			enabled[info.id] = s.typeNamed(info.id) != nil
		}
	}
	return s.reply(c, object{"enablementByObjectTypeId": enabled})
}

func (s *Server) listProperties(c *call) *apiError {
	sensitivity := cmp.Or(c.Query.Get("dataSensitivity"), NonSensitive)
	switch scope := c.from.sensitiveScope(sensitivity); sensitivity {
	case NonSensitive:
	case Sensitive, HighlySensitive:
		if err := s.needScope(scope, scope+".v2"); err != nil {
			return err
		}
	default:
		return invalid("Invalid dataSensitivity %q", sensitivity)
	}
	return s.reply(c, object{"results": c.from.definitions(func(p *property) bool {
		return p.Sensitivity == sensitivity && p.Archived == c.flag("archived")
	})})
}

func (t *objectType) definitions(keep func(*property) bool) (definitions []object) {
	for _, p := range t.properties {
		if keep(p) {
			definitions = append(definitions, p.definition())
		}
	}
	return definitions
}

func (p *property) definition() object {
	var options []object
	for i, value := range p.Options {
		options = append(options, object{"label": "Option " + value, "value": value, "displayOrder": i, "hidden": false})
	}
	d := object{
		"name": p.Name, "label": p.Label, "description": "", "groupName": "information", "type": p.Type, "fieldType": p.FieldType,
		"options": options, "calculated": p.Calculated, "hidden": p.Hidden, "hasUniqueValue": p.Unique, "externalOptions": false,
		"formField": false, "displayOrder": -1, "dataSensitivity": p.Sensitivity, "archived": p.Archived,
		"modificationMetadata": object{
			"readOnlyValue":      p.readOnly(),
			"readOnlyDefinition": p.builtIn, "archivable": !p.builtIn,
		},
	}
	if p.builtIn {
		d["hubspotDefined"] = true
	} else {
		d["createdAt"], d["updatedAt"] = timeText(firstCreated), timeText(firstCreated)
	}
	if p.Archived {
		d["archivedAt"] = timeText(firstModified)
	}
	if p.Name == "hubspot_owner_id" {
		d["externalOptions"], d["referencedObjectType"] = true, "OWNER"
	}
	return d
}

func (s *Server) listSchemas(c *call) *apiError {
	var schemas []object
	for _, t := range s.types {
		if !t.custom() || c.flag("archived") {
			continue
		}
		schemas = append(schemas, object{
			"id": strings.TrimPrefix(t.id, "2-"), "objectTypeId": t.id, "name": t.name, "fullyQualifiedName": s.qualifiedName(t),
			"labels": object{"singular": t.singular, "plural": t.name}, "primaryDisplayProperty": "name",
			"requiredProperties": []string{"name"}, "archived": false, "associations": s.schemaAssociations(t),
			"properties": t.definitions(func(p *property) bool { return !p.Archived }),
		})
	}
	return s.reply(c, object{"results": schemas})
}

func (s *Server) schemaAssociations(t *objectType) (all []object) {
	for _, other := range s.types {
		if t.links[other] == nil {
			continue
		}
		for _, d := range slices.Compact([]*direction{t.links[other], other.links[t]}) {
			for _, kind := range d.types {
				all = append(all, object{
					"id": strconv.Itoa(kind.TypeID), "name": cmp.Or(strings.ToLower(kind.Label), d.from.singular+"_to_"+d.to.singular),
					"fromObjectTypeId": d.from.id, "toObjectTypeId": d.to.id,
				})
			}
		}
	}
	return all
}
