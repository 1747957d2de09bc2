package hubspotsim

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

const maxAssociationInputs = 1000

func (s *Server) readAssociations(c *call) *apiError {
	inputs, err := decodeInputs[batchInput](c, maxAssociationInputs)
	if err != nil {
		return err
	}
	c.delay = time.Duration(len(inputs)) * s.options.Latency.PerAssociationInput
	c.out = append(c.out, `{"status":"COMPLETE","results":[`...)
	var errors []byte
	errorCount := 0
	// The order of results is not promised, so it is reversed.
	for _, input := range slices.Backward(inputs) {
		id, ok := parseID(string(input.ID))
		r := c.from.find(id)
		if !ok || r.state != live && s.options.Quirks.DeadIDFailsBatch {
			return invalid("One or more of the ids in the batch are not valid.")
		}
		links, err := linksAfter(c.from.links[c.to].linksOf(&r), id, string(input.After))
		if err != nil {
			return err
		}
		if len(links) > 0 {
			s.appendLinks(c, id, links)
			continue
		}
		errorCount++
		errors = fmt.Appendf(errors, `{"status":"error","category":"OBJECT_NOT_FOUND","subCategory":"crm.associations.NO_ASSOCIATIONS_FOUND",`+
			`"message":"No %[3]s is associated with %[2]s %[1]d.",`+
			`"context":{"fromObjectId":["%[1]d"],"fromObjectType":["%[2]s"],"toObjectType":["%[3]s"]}},`, id, c.from.singular, c.to.singular)
	}
	s.closeBatch(c, errorCount, errors)
	return nil
}

func linksAfter(links []link, from int64, after string) ([]link, *apiError) {
	if after == "" {
		return links, nil
	}
	owner, next, err := openCursor(after + "==")
	if err != nil || owner != from {
		return nil, invalid("Invalid paging cursor for id %d", from)
	}
	at, _ := slices.BinarySearchFunc(links, next, func(l link, id int64) int { return cmp.Compare(l.to, id) })
	return links[at:], nil
}

// appendLinks writes one page of a record's links.
func (s *Server) appendLinks(c *call, from int64, links []link) {
	d, size := c.from.links[c.to], cmp.Or(s.options.Quirks.AssociationPageSize, 500)
	quote := ""
	if s.options.Quirks.ToObjectIDAsString {
		quote = `"`
	}
	b := append(strconv.AppendInt(append(c.out, `{"from":{"id":"`...), from, 10), `"},"to":[`...)
	for _, l := range links[:min(len(links), size)] {
		b = append(append(b, `{"toObjectId":`...), quote...)
		b = append(strconv.AppendInt(b, l.to, 10), quote...)
		b = append(b, `,"associationTypes":[`...)
		for kind := range d.typesIn(l.types) {
			b = s.appendAssociationType(b, kind)
		}
		b = append(s.closeObject(closeList(b, ']')), ',')
	}
	b = closeList(b, ']')
	if len(links) > size {
		b = appendPaging(b, strings.TrimRight(sealCursor(from, links[size].to), "="))
	}
	c.out = append(s.closeObject(b), ',')
}

func (s *Server) appendAssociationType(b []byte, kind AssociationType) []byte {
	b = appendString(append(b, `{"category":`...), kind.Category)
	b = append(strconv.AppendInt(append(b, `,"typeId":`...), int64(kind.TypeID), 10), `,"label":`...)
	if kind.Label == "" {
		b = append(b, "null"...)
	} else {
		b = appendString(b, kind.Label)
	}
	return append(s.closeObject(b), ',')
}

func (s *Server) listLabels(c *call) *apiError {
	c.out = append(c.out, `{"results":[`...)
	if d := c.from.links[c.to]; d != nil {
		// Reversed, so that the unlabelled type is not always the first.
		for _, kind := range slices.Backward(d.types) {
			c.out = s.appendAssociationType(c.out, kind)
		}
	}
	c.out = s.closeObject(closeList(c.out, ']'))
	return nil
}
