package workflows

import (
	"slices"

	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/workflow"

	"github.com/hubweave/hubweave/activities"
)

var signals = []activities.Signal{activities.PauseSignal, activities.ResumeSignal, activities.RunNowSignal, activities.ArchiveSignal}

// Interceptors must be given to every worker and replayer of these workflows.
//
// Temporal has a channel for each signal name, which forgets whether a pause
// came before or after a resume when both wait for a worker. An interceptor
// sees them in order, and queues them in an inbox.
func Interceptors() []interceptor.WorkerInterceptor {
	return []interceptor.WorkerInterceptor{&ordering{}}
}

type ordering struct {
	interceptor.WorkerInterceptorBase
}

func (*ordering) InterceptWorkflow(_ workflow.Context, next interceptor.WorkflowInboundInterceptor) interceptor.WorkflowInboundInterceptor {
	return &inbox{WorkflowInboundInterceptorBase: interceptor.WorkflowInboundInterceptorBase{Next: next}}
}

// inbox holds the signals that a workflow has not taken yet, oldest first.
type inbox struct {
	interceptor.WorkflowInboundInterceptorBase
	waiting []activities.Signal
}

type inboxKey struct{}

func (b *inbox) ExecuteWorkflow(ctx workflow.Context, in *interceptor.ExecuteWorkflowInput) (any, error) {
	return b.Next.ExecuteWorkflow(workflow.WithValue(ctx, inboxKey{}, b), in)
}

func (b *inbox) HandleSignal(ctx workflow.Context, in *interceptor.HandleSignalInput) error {
	if signal := activities.Signal(in.SignalName); slices.Contains(signals, signal) {
		b.waiting = append(b.waiting, signal)
	} else {
		workflow.GetLogger(ctx).Warn("There is no such signal; use pause, resume, run-now or archive.", "signal", in.SignalName)
	}
	return nil
}

// openInbox also asks for each signal's channel, which is how the Web UI learns their names.
func openInbox(ctx workflow.Context) *inbox {
	for _, signal := range signals {
		workflow.GetSignalChannel(ctx, string(signal))
	}
	return ctx.Value(inboxKey{}).(*inbox)
}

func (b *inbox) empty() bool { return len(b.waiting) == 0 }

func (b *inbox) take() (signal activities.Signal) {
	signal, b.waiting = b.waiting[0], b.waiting[1:]
	return signal
}
