package config

import "time"

// Job is what syncs and pushes have in common: they are scheduled, signalled and shown alike.
type Job struct {
	Name string
	Push bool
	// Manual marks a push without a frequency, which runs only when it is asked to.
	Manual   bool
	Schedule Schedule
	// StaleAfter and GiveUpAfter are as in a Sync.
	StaleAfter, GiveUpAfter time.Duration
}

// Jobs lists the syncs and then the pushes.
func (c *Config) Jobs() (jobs []Job) {
	for _, s := range c.Syncs {
		jobs = append(jobs, Job{Name: s.Name, Schedule: s.Schedule, StaleAfter: s.StaleAfter, GiveUpAfter: s.GiveUpAfter})
	}
	for _, p := range c.Pushes {
		jobs = append(jobs, p.Job)
	}
	return jobs
}

// Job returns the named sync or push, or the only one if name is empty.
func (c *Config) Job(name string) (Job, error) {
	return choose(c, "sync", name, c.Jobs(), func(j Job) string { return j.Name })
}
