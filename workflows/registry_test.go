package workflows

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/activities"
)

func claimOf(sync string, claimants []string, keys ...string) activities.Claim {
	claim := activities.Claim{Sync: sync, Claimants: claimants, Sources: map[string]string{}}
	for _, key := range keys {
		claim.Sources[key] = "the " + key
	}
	return claim
}

// register sends claims at once to a registry that is about to continue as new.
// It returns what the next one starts with, and each refusal or "".
func register(t *testing.T, carried Owners, claims ...activities.Claim) (_ Owners, refusals []string) {
	t.Helper()
	env := environment(morning)
	var answers []*answer
	env.RegisterDelayedCallback(func() {
		for _, claim := range claims {
			answers = append(answers, ask(env, activities.ClaimUpdate, claim))
		}
	}, time.Minute)
	env.RegisterDelayedCallback(func() {
		env.SetContinueAsNewSuggested(true)
		env.SignalWorkflow("wake", nil)
	}, time.Hour)
	env.ExecuteWorkflow(Registry, carried)
	for _, a := range answers {
		require.True(t, a.done)
		refusal := ""
		if a.err != nil {
			require.True(t, failedAs(a.err, activities.BadInput))
			refusal = explain(a.err)
		}
		refusals = append(refusals, refusal)
	}
	return renewal[Owners](t, env), refusals
}

func TestRegistry(t *testing.T) {
	both := []string{"a", "b"}
	type claims = []activities.Claim
	for name, c := range map[string]struct {
		before   Owners
		claims   claims
		after    Owners
		refusals []string
	}{
		"a claim can be repeated": {
			nil, claims{claimOf("a", both, "deals"), claimOf("a", both, "deals")},
			Owners{"deals": "a"}, []string{"", ""},
		},
		"a refused claim gains nothing": {
			Owners{"deals": "a"}, claims{claimOf("b", both, "contacts", "deals")},
			Owners{"deals": "a"}, []string{`the deals is already exported by the sync "a"`},
		},
		"a refused sync keeps what it had": {
			Owners{"deals": "a", "calls": "b"}, claims{claimOf("b", both, "calls", "deals")},
			Owners{"deals": "a", "calls": "b"}, []string{`the deals is already exported by the sync "a"`},
		},
		"an archived sync's sources are free": {
			Owners{"deals": "a", "calls": "a"}, claims{claimOf("b", []string{"b"}, "deals")},
			Owners{"deals": "b"}, []string{""},
		},
		"two syncs can swap": {
			Owners{"deals": "a", "calls": "b"}, claims{claimOf("a", both, "calls"), claimOf("b", both, "deals"), claimOf("a", both, "calls")},
			Owners{"deals": "b", "calls": "a"}, []string{`the calls is already exported by the sync "b"`, "", ""},
		},
	} {
		t.Run(name, func(t *testing.T) {
			after, refusals := register(t, c.before, c.claims...)
			require.Equal(t, c.after, after)
			require.Equal(t, c.refusals, refusals)
		})
	}
}

func TestOneOfTwentyClaimsWinsAlsoAfterARenewal(t *testing.T) {
	var syncs []string
	for i := range 20 {
		syncs = append(syncs, fmt.Sprint("sync", i))
	}
	var claims []activities.Claim
	for _, sync := range syncs {
		claims = append(claims, claimOf(sync, syncs, "contacts"))
	}
	owners, first := register(t, nil, claims...)
	owners, second := register(t, owners, claims[1:]...)
	require.Equal(t, Owners{"contacts": "sync0"}, owners)
	require.Empty(t, first[0])
	for _, refusal := range append(first[1:], second...) {
		require.Contains(t, refusal, `"sync0"`)
	}
}
