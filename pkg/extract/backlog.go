package extract

import (
	"slices"

	"github.com/go-json-experiment/json"
)

// backlog is a queue of inputs for calls. What has been taken and is not
// finished stays in its JSON form, so a checkpoint loses nothing.
type backlog[T any] struct {
	waiting []T
	taken   map[int][]T
	serial  int
}

func (b *backlog[T]) add(items ...T) { b.waiting = append(b.waiting, items...) }

// take claims up to n inputs. Call finish once their reply has been applied.
func (b *backlog[T]) take(n int) (items []T, finish func()) {
	n = min(n, len(b.waiting))
	items, b.waiting = b.waiting[:n:n], b.waiting[n:]
	if b.taken == nil {
		b.taken = map[int][]T{}
	}
	b.serial++
	serial := b.serial
	b.taken[serial] = items
	return items, func() { delete(b.taken, serial) }
}

func (b *backlog[T]) empty() bool { return len(b.waiting)+len(b.taken) == 0 }

func (b *backlog[T]) unfinished() []T {
	var all []T
	for _, items := range b.taken {
		all = append(all, items...)
	}
	return slices.Concat(all, b.waiting)
}

func (b *backlog[T]) MarshalJSON() ([]byte, error)    { return json.Marshal(b.unfinished()) }
func (b *backlog[T]) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, &b.waiting) }
