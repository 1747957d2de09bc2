package push

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/hubspot"
	"github.com/hubweave/hubweave/pkg/spool"
)

// batch is some rows on their way. Its methods take rows by their index.
type batch struct {
	*Plan
	client   *hubspot.Client
	run      spool.Folder
	number   int
	rows     []Row
	verdicts []verdict
	// intended says that this attempt has recorded the intent to create, and acted that HubSpot may have.
	intended, acted bool
}

// open returns those of some rows that have no verdict yet.
func (b *batch) open(rows []int) []int {
	return slices.DeleteFunc(slices.Clone(rows), func(i int) bool { return b.verdicts[i].Fate != "" })
}

func (b *batch) send(ctx context.Context) error {
	all := make([]int, len(b.rows))
	for i := range all {
		all[i] = i
	}
	if err := b.findTargets(ctx); err != nil {
		return err
	}
	rows := b.open(all)
	var err error
	switch {
	case b.Operation == config.Create:
		return b.create(ctx, rows)
	case b.Operation == config.Delete:
		return b.archive(ctx, rows)
	case b.Operation == config.Upsert && b.Key == "email":
		err = b.upsertByEmail(ctx, rows)
	default:
		err = b.write(ctx, hubspot.Verb(b.Operation), rows, func(i int) hubspot.Input { return b.input(b.rows[i], false) })
	}
	if err != nil {
		return err
	}
	return b.link(ctx, rows)
}

// find returns the ids of the records that rows name by a unique property, by row.
func (b *batch) find(ctx context.Context, property string, rows []int) (map[int]int64, error) {
	var values []string
	for _, i := range rows {
		values = append(values, b.valueOf(i, property))
	}
	if property == config.RecordID {
		property = ""
	}
	found, err := b.findAll(ctx, b.Type.ID, property, values)
	ids := map[int]int64{}
	for n, i := range rows {
		if id, ok := found[values[n]]; ok {
			ids[i] = id
		}
	}
	return ids, err
}

func (b *batch) findAll(ctx context.Context, typeID, property string, values []string) (map[string]int64, error) {
	all := map[string]int64{}
	values = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(values))), func(value string) bool { return value == "" })
	for chunk := range slices.Chunk(values, hubspot.MaxPage) {
		found, err := b.client.Find(ctx, typeID, property, chunk)
		if _, refused := hubspot.Refusal(err); refused { // for a value that no record can have, or two that are one
			found, err = map[string]int64{}, nil
			for half := range slices.Chunk(chunk, (len(chunk)+1)/2) {
				if len(chunk) > 1 && err == nil {
					var some map[string]int64
					some, err = b.findAll(ctx, typeID, property, half)
					maps.Copy(found, some)
				}
			}
		}
		if err != nil {
			return nil, err
		}
		maps.Copy(all, found)
	}
	return all, nil
}

func (b *batch) valueOf(i int, property string) string {
	if property == b.Key {
		return b.rows[i].Key
	}
	return b.rows[i].Properties[property]
}

// write halves a batch that is refused as a whole, until the bad rows stand
// alone. Only a row whose create may have taken place is left without a verdict.
func (b *batch) write(ctx context.Context, verb hubspot.Verb, rows []int, input func(int) hubspot.Input) error {
	if len(rows) == 0 {
		return nil
	}
	inputs := make([]hubspot.Input, len(rows))
	for n, i := range rows {
		inputs[n] = input(i)
	}
	outcomes, err := b.call(ctx, verb, inputs)
	reason, refused := hubspot.Refusal(err)
	if errors.Is(err, hubspot.ErrUnknownOutcome) {
		return nil
	} else if err != nil && !refused {
		return err
	}
	for n, outcome := range outcomes {
		if outcome.Written {
			b.verdicts[rows[n]] = verdict{Fate: written}
		} else if outcome.Refusal != "" {
			b.verdicts[rows[n]] = verdict{rejected, outcome.Refusal}
		}
	}
	switch left := b.open(rows); {
	case len(left) == 0, verb == hubspot.Create && !refused:
		return nil
	case len(rows) == 1:
		b.verdicts[rows[0]] = verdict{rejected, cmp.Or(reason, "HubSpot's reply did not mention it")}
		return nil
	default:
		half := len(left) / 2
		if err := b.write(ctx, verb, left[:half], input); err != nil {
			return err
		}
		return b.write(ctx, verb, left[half:], input)
	}
}

// call records the intent to create only once the rate limit lets the request go, so that a crash seldom falls in between.
func (b *batch) call(ctx context.Context, verb hubspot.Verb, inputs []hubspot.Input) ([]hubspot.Outcome, error) {
	if verb != hubspot.Create {
		return b.client.Write(ctx, verb, b.Type.ID, inputs)
	}
	select {
	case <-b.client.Ready(hubspot.General):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if !b.intended {
		// It can be added once, so of two attempts at a batch only one sends.
		if err := spool.Add(b.run, intentFile(b.number), true); err != nil {
			return nil, err
		}
		b.intended = true
	}
	outcomes, err := b.client.Write(hubspot.Prepaid(ctx), verb, b.Type.ID, inputs)
	if b.acted = b.acted || err == nil || errors.Is(err, hubspot.ErrUnknownOutcome); !b.acted {
		b.intended = false
		err = errors.Join(err, b.run.Remove(intentFile(b.number)))
	}
	return outcomes, err
}

// maxCreates is how often a create is tried whose reply keeps getting lost.
const maxCreates = 5

var errLostReplies = errors.New("HubSpot's replies to a create keep getting lost")

// create sends a row again only when a read has shown that its record is not
// there. A first request that arrives after all then fails on the unique value.
func (b *batch) create(ctx context.Context, rows []int) error {
	b.acted = begun(b.run, b.number)
	b.intended = b.acted
	for range maxCreates {
		if b.acted || b.Key != "" {
			if err := b.settle(ctx, rows); err != nil {
				return err
			}
		}
		if err := b.write(ctx, hubspot.Create, b.open(rows), b.newRecord); err != nil {
			return err
		}
		if rows = b.open(rows); len(rows) == 0 {
			return nil
		}
	}
	return errLostReplies
}

// settle gives a verdict to each row whose record exists, or may.
func (b *batch) settle(ctx context.Context, rows []int) error {
	ids, err := b.find(ctx, b.Witness, rows)
	for _, i := range rows {
		switch _, exists := ids[i]; {
		case err != nil:
		case exists && b.acted:
			b.verdicts[i] = verdict{Fate: written}
		case exists:
			b.verdicts[i] = verdict{Fate: unchanged}
		case b.valueOf(i, b.Witness) == "":
			b.verdicts[i] = unanswered
		}
	}
	return err
}

var unanswered = verdict{uncertain, "it was sent and no reply came; look for the record in HubSpot before you send it again"}

func (b *batch) newRecord(i int) hubspot.Input {
	in := b.input(b.rows[i], true)
	for _, target := range b.rows[i].Links {
		in.Links = withType(in.Links, hubspot.NewLink{To: hubspot.Reference{ID: target.id}}, b.Links[target.Link].Type)
	}
	return in
}

// upsertByEmail keeps to calls that leave a contact's other properties alone.
func (b *batch) upsertByEmail(ctx context.Context, rows []int) error {
	for range maxCreates {
		ids, err := b.find(ctx, b.Key, rows)
		if err != nil {
			return err
		}
		known := slices.DeleteFunc(slices.Clone(rows), func(i int) bool { return ids[i] == 0 })
		err = b.write(ctx, hubspot.Update, known, func(i int) hubspot.Input {
			in := b.input(b.rows[i], false)
			in.ID, in.IDProperty = strconv.FormatInt(ids[i], 10), ""
			return in
		})
		if err != nil {
			return err
		}
		// The address is unique, so there is no need for an intent.
		b.intended, b.acted = true, true
		if err := b.write(ctx, hubspot.Create, b.open(rows), func(i int) hubspot.Input { return b.input(b.rows[i], true) }); err != nil {
			return err
		}
		if rows = b.open(rows); len(rows) == 0 {
			return nil
		}
	}
	return errLostReplies
}

// archive reads first, since HubSpot takes any id in silence, and one that was merged away may name its survivor.
func (b *batch) archive(ctx context.Context, rows []int) error {
	ids, err := b.find(ctx, b.Key, rows)
	if err != nil {
		return err
	}
	for _, i := range rows {
		if ids[i] == 0 {
			b.verdicts[i] = verdict{Fate: unchanged}
		}
	}
	return b.write(ctx, hubspot.Archive, b.open(rows), func(i int) hubspot.Input { return hubspot.Input{ID: strconv.FormatInt(ids[i], 10)} })
}
