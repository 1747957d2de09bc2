package workflows

import (
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/workflow"

	"github.com/hubweave/hubweave/activities"
)

// orderedSignals is the one channel on which Control receives every signal's name.
const orderedSignals = "signals"

// Interceptors must be given to every worker and replayer of these workflows.
//
// Temporal has a channel for each signal name, which forgets whether a pause
// came before or after a resume when both wait for a worker. An interceptor
// sees them in order, and moves them onto one channel.
func Interceptors() []interceptor.WorkerInterceptor {
	return []interceptor.WorkerInterceptor{&ordering{}}
}

type ordering struct {
	interceptor.WorkerInterceptorBase
}

func (*ordering) InterceptWorkflow(_ workflow.Context, next interceptor.WorkflowInboundInterceptor) interceptor.WorkflowInboundInterceptor {
	return &orderingInbound{interceptor.WorkflowInboundInterceptorBase{Next: next}}
}

type orderingInbound struct {
	interceptor.WorkflowInboundInterceptorBase
}

func (o *orderingInbound) HandleSignal(ctx workflow.Context, in *interceptor.HandleSignalInput) error {
	switch signal := activities.Signal(in.SignalName); signal {
	case activities.PauseSignal, activities.ResumeSignal, activities.RunNowSignal, activities.ArchiveSignal:
		name, err := converter.GetDefaultDataConverter().ToPayloads(signal)
		if err != nil {
			return err
		}
		return o.Next.HandleSignal(ctx, &interceptor.HandleSignalInput{SignalName: orderedSignals, Arg: name})
	}
	workflow.GetLogger(ctx).Warn("There is no such signal; use pause, resume, run-now or archive.", "signal", in.SignalName)
	return nil
}
