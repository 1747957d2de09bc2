package extract

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/hubspot"
)

func TestAWantedCallStaysDueWhileOtherJobsMove(t *testing.T) {
	job := &Job{Client: hubspot.New(hubspot.Options{}), Crowd: &Crowd{}}
	defer job.Client.Close()
	r := &changeReader{job: job, Indexed: unknown}
	job.reader = r
	job.expect(1000)
	_, err := job.advance(0)
	require.NoError(t, err)
	require.True(t, r.wants(hubspot.Search))
	ranges := job.rangesAllowed()

	job.Crowd.searches.Add(1)
	job.Crowd.left.Add(1e6)
	require.NotNil(t, r.take(hubspot.Search))
	require.Equal(t, ranges, job.rangesAllowed())
}
