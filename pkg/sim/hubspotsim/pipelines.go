package hubspotsim

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Pipeline is a sequence of stages of one object type.
type Pipeline struct {
	ID           string    `json:"id"`
	Label        string    `json:"label"`
	DisplayOrder int       `json:"displayOrder"`
	Archived     bool      `json:"archived"`
	CreatedAt    time.Time `json:"createdAt"`
	UpdatedAt    time.Time `json:"updatedAt"`
	Stages       []Stage   `json:"stages"`
}

// Stage is a step of a pipeline.
type Stage struct {
	ID               string            `json:"id"`
	Label            string            `json:"label"`
	DisplayOrder     int               `json:"displayOrder"`
	Metadata         map[string]string `json:"metadata"` // isClosed and probability for deals, ticketState for tickets
	WritePermissions string            `json:"writePermissions,omitzero"`
	Archived         bool              `json:"archived"`
	CreatedAt        time.Time         `json:"createdAt"`
	UpdatedAt        time.Time         `json:"updatedAt"`
}

func (p Pipeline) key() string { return p.ID }

func (p Stage) key() string { return p.ID }

// builtInPipeline is the first pipeline of a type, and the pattern of its others.
type builtInPipeline struct {
	typeName, id string
	stages       []string
	metadata     func(stage int) map[string]string
}

// builtInPipelines has the ids that generated deals and tickets hold.
func builtInPipelines() []builtInPipeline {
	return []builtInPipeline{
		{"deals", "default", stages, func(i int) map[string]string {
			closed := strings.HasPrefix(stages[i], "closed")
			return map[string]string{"isClosed": strconv.FormatBool(closed), "probability": strings.Fields("0.2 0.4 0.6 0.9 1.0 0.0")[i]}
		}},
		{"tickets", "0", strings.Fields("1 2 3 4"), func(i int) map[string]string {
			return map[string]string{"ticketState": strings.Fields("OPEN OPEN OPEN CLOSED")[i]}
		}},
		{"leads", "lead-pipeline-id", strings.Fields("new-stage-id qualified-stage-id"), func(int) map[string]string { return nil }},
	}
}

func (s *Server) definePipelines() {
	l := &s.lookups
	l.pipelines = map[*objectType][]Pipeline{}
	for _, b := range builtInPipelines() {
		l.pipelines[s.mustType(b.typeName)] = generate(s.options.Lookups.Pipelines, func(i int) Pipeline {
			p := Pipeline{ID: idText(int64(70_000 + 10*i)), Label: l.entryName("Pipeline", i), DisplayOrder: i}
			if p.CreatedAt, p.UpdatedAt = entryTimes(i); i == 0 {
				p.ID, p.CreatedAt = b.id, utc(0)
			}
			for k, name := range b.stages {
				stage := Stage{
					ID: name, Label: "Stage " + name, DisplayOrder: k, Metadata: b.metadata(k),
					WritePermissions: "CRM_PERMISSIONS_ENFORCEMENT", CreatedAt: p.CreatedAt, UpdatedAt: p.UpdatedAt,
				}
				if i > 0 {
					stage.ID = idText(int64(70_001 + 10*i + k))
				}
				p.Stages = append(p.Stages, stage)
			}
			return p
		})
	}
}

// Pipelines returns the pipelines of a type.
func (s *Server) Pipelines(typeName string) []Pipeline {
	t := s.mustType(typeName)
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Clone(s.lookups.pipelines[t])
}

// SetPipelines replaces the pipelines of a type. Times that are unset become now.
func (s *Server) SetPipelines(typeName string, pipelines ...Pipeline) error {
	pipelines = slices.Clone(pipelines)
	for i := range pipelines {
		p := &pipelines[i]
		s.stamp(&p.CreatedAt, &p.UpdatedAt)
		p.Stages = slices.Clone(p.Stages)
		for k := range p.Stages {
			s.stamp(&p.Stages[k].CreatedAt, &p.Stages[k].UpdatedAt)
		}
	}
	return s.changeType(typeName, func(t *objectType) error {
		s.lookups.pipelines[t] = pipelines
		return nil
	})
}

// RemoveStage deletes a stage, which does not move its pipeline's UpdatedAt.
func (s *Server) RemoveStage(typeName, pipelineID, stageID string) error {
	return s.changeType(typeName, func(t *objectType) error {
		p := findEntry(s.lookups.pipelines[t], pipelineID)
		if p == nil || findEntry(p.Stages, stageID) == nil {
			return fmt.Errorf("%s have no pipeline %q with a stage %q", t.name, pipelineID, stageID)
		}
		p.Stages = slices.DeleteFunc(slices.Clone(p.Stages), func(stage Stage) bool { return stage.ID == stageID })
		return nil
	})
}
