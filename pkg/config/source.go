package config

import "sync"

// Source gives a long-lived process the latest valid configuration. It is safe
// for concurrent use.
type Source struct {
	mu   sync.Mutex
	good *Config
	err  error
}

// NewSource follows the file that c was loaded from, or the environment alone
// if c came from Default.
func NewSource(c *Config) *Source { return &Source{good: c} }

// Current reads the file, .env and secret files again. After an invalid edit it
// returns the last good configuration, and Err says what is wrong.
func (s *Source) Current() *Config {
	s.mu.Lock()
	defer s.mu.Unlock()
	var c *Config
	if s.good.File == "" {
		c, s.err = Default(s.good.Dir)
	} else {
		c, s.err = Load(s.good.File)
	}
	if s.err == nil {
		s.err = c.lostSince(s.good)
	}
	if s.err == nil {
		s.good = c
	}
	return s.good
}

// Err returns the fault that the latest call to Current found, or nil.
func (s *Source) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

// lostSince returns the error of a section that was usable in old and is not in
// c, as after a mistyped variable or while a secret file is being rewritten.
func (c *Config) lostSince(old *Config) error {
	if c.hubspot.err != nil && old.hubspot.err == nil {
		return c.hubspot.err
	}
	if c.notify.err != nil && old.notify.value.URL.Reveal() != "" {
		return c.notify.err
	}
	for _, name := range c.destinationNames {
		if before, ok := old.destinations[name]; ok && before.err == nil && c.destinations[name].err != nil {
			return c.destinations[name].err
		}
	}
	return nil
}
