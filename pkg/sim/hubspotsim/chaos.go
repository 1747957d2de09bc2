package hubspotsim

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
)

// Chaos makes seeded changes of every kind to records and links. It is safe for concurrent use.
type Chaos struct {
	server *Server
	types  []string
	pairs  [][2]string

	mu       sync.Mutex
	random   *rand.Rand
	archived map[string][]int64
}

// NewChaos changes the given types, and the links of the given pairs.
func NewChaos(s *Server, seed uint64, types []string, pairs [][2]string) *Chaos {
	return &Chaos{server: s, types: types, pairs: pairs, random: rand.New(rand.NewPCG(seed, 0)), archived: map[string][]int64{}}
}

// Change makes n changes. It panics if the account refuses one.
func (c *Chaos) Change(n int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for range n {
		change := c.changeRecord
		if len(c.pairs) > 0 && c.random.IntN(4) == 0 {
			change = c.changeLink
		}
		if err := change(); err != nil {
			panic(err)
		}
	}
}

// someID favours the newest records, so that one record meets several changes.
func (c *Chaos) someID(ids []int64) int64 {
	if c.random.IntN(3) == 0 {
		ids = ids[max(len(ids)-5, 0):]
	}
	return ids[c.random.IntN(len(ids))]
}

func (c *Chaos) changeRecord() (err error) {
	s, name := c.server, c.types[c.random.IntN(len(c.types))]
	ids, bin := slices.Collect(s.IDs(name)), c.archived[name]
	property := "hubspot_owner_id"
	if s.mustType(name).custom() {
		property = "name"
	}
	values := map[string]string{property: strconv.Itoa(101 + c.random.IntN(5))}
	kind := c.random.IntN(8)
	if len(ids) < 10 || kind == 0 {
		_, err = s.Create(name, values)
		return err
	}
	switch id, other := c.someID(ids), c.someID(ids); {
	case kind == 1:
		err = s.Clear(name, id, property)
	case kind == 2:
		c.archived[name], err = append(bin, id), s.Archive(name, id)
	case kind == 3 && len(bin) > 0:
		c.archived[name], err = bin[1:], s.Restore(name, bin[0])
	case kind == 4:
		err = s.Delete(name, id)
	case kind == 5 && id != other:
		_, err = s.Merge(name, id, other)
	default:
		err = s.Edit(name, id, values)
	}
	return err
}

func (c *Chaos) changeLink() error {
	s, pair := c.server, c.pairs[c.random.IntN(len(c.pairs))]
	if links := slices.Collect(s.Links(pair[0], pair[1])); len(links) > 0 && c.random.IntN(2) == 0 {
		link := links[c.random.IntN(len(links))]
		return s.Unlink(pair[0], link.FromID, pair[1], link.ToID)
	}
	return s.Link(pair[0], c.someID(slices.Collect(s.IDs(pair[0]))), pair[1], c.someID(slices.Collect(s.IDs(pair[1]))))
}
