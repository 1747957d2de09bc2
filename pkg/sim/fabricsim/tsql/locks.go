package tsql

import (
	"context"
	"slices"
	"sync"
	"time"
)

type lockMode uint8

const (
	// shared stands for both Sch-S and IX, since each conflicts with Sch-M alone.
	shared lockMode = iota
	// exclusive is Sch-M.
	exclusive
	// catalogRead is never held. It waits for the Sch-M locks of others, whatever they are on.
	catalogRead
)

// lock is a request, granted or waiting. Locks are on names, so whoever waits behind a drop and a rename goes on to
// find the new table.
type lock struct {
	owner   *transaction
	name    objectName // folded
	mode    lockMode
	granted bool
}

// lockTable grants locks in order of arrival, so that a stream of readers cannot starve DDL.
type lockTable struct {
	mu      sync.Mutex
	queue   []*lock
	changed chan struct{}
}

// acquire waits for a lock, without end if timeout is negative. It reports whether an explicit transaction made it wait.
func (t *lockTable) acquire(ctx context.Context, want *lock, timeout time.Duration) (behindExplicit bool, err error) {
	var expired <-chan time.Time
	if timeout >= 0 {
		expired = time.After(timeout)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.holds(want.owner, want.name, want.mode) {
		return false, nil
	}
	t.queue = append(t.queue, want)
	for err == nil {
		blockers := t.blockers(want)
		if len(blockers) == 0 {
			want.granted = true
			break
		}
		behindExplicit = behindExplicit || slices.ContainsFunc(blockers, (*transaction).explicit)
		if t.leadsTo(blockers, want.owner, map[*transaction]bool{}) {
			err = &Error{1205, 13, "Transaction was deadlocked on lock resources with another process and has been chosen as the deadlock victim. Rerun the transaction."}
			break
		}
		err = t.wait(ctx, expired)
	}
	if err != nil || want.mode == catalogRead {
		t.remove(func(l *lock) bool { return l == want })
	}
	return behindExplicit, err
}

// wait gives up the mutex until a lock is released.
func (t *lockTable) wait(ctx context.Context, expired <-chan time.Time) error {
	if t.changed == nil {
		t.changed = make(chan struct{})
	}
	changed := t.changed
	t.mu.Unlock()
	defer t.mu.Lock()
	select {
	case <-changed:
		return nil
	case <-expired:
		return fail(1222, "Lock request time out period exceeded.")
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t *lockTable) holds(owner *transaction, name objectName, mode lockMode) bool {
	return slices.ContainsFunc(t.queue, func(l *lock) bool {
		return l.granted && l.owner == owner && l.name == name && l.mode >= mode
	})
}

func (t *lockTable) blockers(want *lock) []*transaction {
	var owners []*transaction
	ahead := !t.holds(want.owner, want.name, shared) // an upgrade does not queue
	for _, l := range t.queue {
		ahead = ahead && l != want
		conflict := l.name == want.name && (l.granted || ahead) && (l.mode == exclusive || want.mode == exclusive)
		if want.mode == catalogRead {
			conflict = l.granted && l.mode == exclusive
		}
		if conflict && l.owner != want.owner {
			owners = append(owners, l.owner)
		}
	}
	return owners
}

// leadsTo reports whether any of owners is, or waits through others for, target.
func (t *lockTable) leadsTo(owners []*transaction, target *transaction, seen map[*transaction]bool) bool {
	for _, l := range t.queue {
		if !l.granted && !seen[l.owner] && slices.Contains(owners, l.owner) {
			seen[l.owner] = true
			if l.owner == target || t.leadsTo(t.blockers(l), target, seen) {
				return true
			}
		}
	}
	return false
}

// release drops every lock of a transaction.
func (t *lockTable) release(owner *transaction) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.remove(func(l *lock) bool { return l.owner == owner })
}

func (t *lockTable) remove(match func(*lock) bool) {
	t.queue = slices.DeleteFunc(t.queue, match)
	if t.changed != nil {
		close(t.changed)
		t.changed = nil
	}
}
