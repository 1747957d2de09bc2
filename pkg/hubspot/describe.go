package hubspot

import (
	"fmt"
	"strconv"
)

// These name an item in a message, and show none of its values.

func (r *Record) String() string {
	var longest Value
	for _, v := range r.Values {
		if len(v.Text) > len(longest.Text) {
			longest = v
		}
	}
	for _, v := range r.History {
		if len(v.Text) > len(longest.Text) {
			longest = Value{v.Name, v.Text}
		}
	}
	return fmt.Sprintf("record %d, whose longest value is in %q", r.ID, longest.Name)
}

func (e *Event) String() string    { return "event " + strconv.Quote(e.ID) }
func (l *Link) String() string     { return fmt.Sprintf("the link from %d to %d", l.From, l.To) }
func (t *LinkType) String() string { return fmt.Sprintf("the association type %d", t.ID) }
