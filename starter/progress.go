package starter

import (
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/hubweave/hubweave/pkg/report"
	"github.com/hubweave/hubweave/pkg/spool"
)

// display shows the progress of a run's sources.
type display interface {
	show(label string, p spool.Progress)
	close(succeeded bool)
}

// newDisplay returns bars on a terminal, and plain lines elsewhere.
func newDisplay() display {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return lines{}
	}
	b := &bars{Progress: mpb.New(mpb.WithOutput(os.Stderr), mpb.WithWidth(24)), bars: map[string]*bar{}}
	stderr.redirect(b)
	return b
}

// gauge works out a source's rate from the checkpoints that it has seen.
type gauge struct {
	first, last     spool.Progress
	firstAt, lastAt time.Time
}

// update reports whether p is news.
func (g *gauge) update(p spool.Progress) bool {
	if g.firstAt.IsZero() {
		g.first, g.firstAt = p, time.Now()
	} else if p.Records <= g.last.Records && p.Done == g.last.Done || g.last.Done {
		return false
	}
	g.last, g.lastAt = p, time.Now()
	return true
}

func (g *gauge) String() string {
	p := g.last
	if p.Done {
		return report.Thousands(p.Records) + " records, done"
	}
	state := report.Thousands(p.Records)
	if p.Total > p.Records {
		state += " of " + report.Thousands(p.Total)
	}
	state += " records"
	if p.Records <= g.first.Records {
		return state
	}
	rate := float64(p.Records-g.first.Records) / g.lastAt.Sub(g.firstAt).Seconds()
	state += fmt.Sprintf(", %s/s", report.Thousands(int64(rate)))
	if p.Total > p.Records {
		state += fmt.Sprintf(", %s left", time.Duration(float64(p.Total-p.Records)/rate)*time.Second)
	}
	return state
}

// lineEvery keeps a log of a long run short.
const lineEvery = 10 * time.Second

type lines map[string]*line

type line struct {
	gauge
	printed time.Time
}

func (l lines) show(label string, p spool.Progress) {
	if l[label] == nil {
		l[label] = &line{}
	}
	if source := l[label]; source.update(p) && (p.Done || time.Since(source.printed) >= lineEvery) {
		note("%s: %s", label, &source.gauge)
		source.printed = time.Now()
	}
}

func (lines) close(bool) {}

type bars struct {
	*mpb.Progress
	bars map[string]*bar
}

type bar struct {
	*mpb.Bar
	gauge gauge
	text  atomic.Pointer[string] // read by the goroutine that draws
}

func (b *bars) show(label string, p spool.Progress) {
	source := b.bars[label]
	if source == nil {
		source = &bar{}
		source.text.Store(new(string))
		source.Bar = b.AddBar(0,
			mpb.PrependDecorators(decor.Name(printable(label), decor.WCSyncSpaceR)),
			mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return *source.text.Load() })))
		b.bars[label] = source
	}
	if source.gauge.update(p) {
		source.show()
	}
}

func (b *bar) show() {
	text, p := b.gauge.String(), b.gauge.last
	b.text.Store(&text)
	if p.Done {
		b.SetTotal(max(p.Records, 1), true)
		return
	}
	b.SetTotal(max(p.Total, p.Records+1), false)
	b.SetCurrent(p.Records)
}

// close takes unfinished bars away after a success, as their last checkpoint went unseen.
func (b *bars) close(succeeded bool) {
	for _, source := range b.bars {
		source.Abort(succeeded)
	}
	stderr.redirect(os.Stderr)
	b.Wait()
}
