package main

import (
	"fmt"
	"time"

	"github.com/hubweave/hubweave/pkg/sim/hubspotsim"
)

// shapes are changes to the reference account.
var shapes = map[string]func(*hubspotsim.Options){
	"reference": func(*hubspotsim.Options) {},
	"small":     func(o *hubspotsim.Options) { *o = o.Scaled(1000.0 / 150_000) },
	"wide": func(o *hubspotsim.Options) {
		for i := range o.Types {
			o.Types[i].Properties = 1500
		}
	},
	"starter": func(o *hubspotsim.Options) { o.Limits.General, o.Limits.Associations = 100, 100 },
	"shared":  func(o *hubspotsim.Options) { o.Limits.OtherSearches = 3 },
	"types": func(o *hubspotsim.Options) {
		o.Types, o.Pairs = nil, nil
		for i, records := 0, 60_000; i < 25; i, records = i+1, records*2/3 {
			o.Types = append(o.Types, hubspotsim.TypeSpec{Name: fmt.Sprint("kind", i), ID: fmt.Sprint("2-", 1000+i),
				Records: records, Properties: 100 + 10*i, Fill: 0.15, Revisions: 1.5})
		}
	},
	"events": func(o *hubspotsim.Options) {
		o.Types, o.Pairs = []hubspotsim.TypeSpec{{Name: "contacts", Records: 1000}}, nil
		o.Events = []hubspotsim.EventSpec{{Name: "e_visited_page", Count: 300_000, Properties: []string{"hs_url", "hs_title", "hs_referrer", "hs_browser", "hs_city"}}}
	},
	"slow": func(o *hubspotsim.Options) {
		l := o.Latency
		o.Latency = hubspotsim.Latency{Base: 3 * l.Base, PerRecord: 3 * l.PerRecord, PerHistoryRecord: 3 * l.PerHistoryRecord, PerAssociationInput: 3 * l.PerAssociationInput}
	},
}

func (o options) account() hubspotsim.Options {
	account := hubspotsim.Reference()
	shapes[o.shape](&account)
	if o.unlimited {
		account.Limits, account.Latency = hubspotsim.Limits{}, hubspotsim.Latency{}
	}
	return account.Scaled(o.scale)
}

// floor is the least time in which the account's rate limits let its records
// and events be read. It leaves out the one burst that a run can start with.
func floor(account hubspotsim.Options, history bool) time.Duration {
	general, searches := float64(account.Limits.General)/10, float64(account.Limits.Search-account.Limits.OtherSearches)
	seconds := 0.0
	for _, t := range account.Types {
		const urlLength, perName = 16_200, 26
		perSecond := 200*searches + 100*general
		if history {
			perSecond = 50 * general
		} else if t.Properties*perName > urlLength {
			perSecond = 200*searches + 50*general
		}
		seconds += float64(t.Records) / perSecond
	}
	for _, events := range account.Events {
		seconds += float64(events.Count) / (100 * general)
	}
	return time.Duration(seconds * float64(time.Second))
}
