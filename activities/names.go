package activities

import "strings"

// Names gives the Temporal ids of one configuration, which all begin with its `name`.
type Names string

// Control is the id of a sync's control workflow, and of its schedule.
func (n Names) Control(sync string) string { return string(n) + "-sync-" + sync }

// SyncOf is the inverse of Control.
func (n Names) SyncOf(id string) (string, bool) {
	sync, ok := strings.CutPrefix(id, n.Control(""))
	return sync, ok && !strings.Contains(sync, "-") // which only a configuration's name can have
}

// Run is the workflow id of every run of a sync, which is why none overlap.
func (n Names) Run(sync string) string { return string(n) + "-run-" + sync }

// Due begins the ids of the workflows that a sync's schedule starts.
func (n Names) Due(sync string) string { return string(n) + "-due-" + sync }

// Registry is the id of the workflow that knows which sync has which source.
func (n Names) Registry() string { return string(n) + "-account" }

// Bound is the id of the workflow that says which account or spool the name stands for on a cluster.
func (n Names) Bound(to string) string { return string(n) + "-bound-" + to }

// Budget is the id of the workflow that deals out HubSpot's rate limits on a cluster, and its task queue.
func (n Names) Budget() string { return string(n) + "-budget" }

// The task queues are apart so that a command can poll for just what it was asked to do.

// RunQueue has the runs of one sync.
func (n Names) RunQueue(sync string) string { return n.Run(sync) }

// ControlQueue has the control workflows and the registry.
func (n Names) ControlQueue() string { return string(n) + "-control" }

// DueQueue has what the schedules start.
func (n Names) DueQueue() string { return string(n) + "-due" }

// HubSpotQueue has, on a cluster, the steps that use up HubSpot's rate limits.
func (n Names) HubSpotQueue() string { return string(n) + "-hubspot" }

// The workflows that activities start, by their registered names, and their messages.
const (
	runWorkflow      = "Run"
	pushWorkflow     = "Push"
	dueWorkflow      = "Due"
	registryWorkflow = "Registry"
	budgetWorkflow   = "Budget"
	bindingWorkflow  = "Binding"

	// ClaimUpdate takes a Claim to the registry.
	ClaimUpdate = "claim"
)

// SyncInput names the sync that a workflow is for.
type SyncInput struct {
	// Name is the configuration's.
	Name Names  `json:"name"`
	Sync string `json:"sync"`
	// Push says that the name is a push's.
	Push bool `json:"push,omitempty"`
}
