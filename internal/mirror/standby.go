package mirror

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"freshet/internal/fault"
	"freshet/internal/mirror/wait"
	"freshet/internal/row"
	"freshet/internal/source"
	"freshet/internal/table"
	"freshet/internal/target"
	"freshet/sink/folder"
	"freshet/sink/hive"
	"freshet/sink/iceberg"
)

// standby watches another process write the target.
type standby struct {
	*contender
	// heard is when a new segment last appeared, and looked when we last asked.
	heard, looked time.Time
	announced     bool

	// With Once: the end of the log at our start, and the segment that passed it.
	goal   source.Point
	passed uint64
	// reaching holds the first manifest of each table that was seen to have passed it too.
	reaching map[row.Name]*table.Manifest
}

// vacant reports whether to take over, given whether the writer's lock is free.
func (s *standby) vacant(free bool) bool {
	if s.newest == nil || s.looked.Sub(s.heard) >= target.Silence {
		return true
	}
	if !free {
		s.deposed = false
		return false
	}
	// Whoever deposed us without ever holding the lock reads another server of
	// this source, such as a replica. Taking the target back would never end.
	return !s.deposed || s.newest.Last || s.looked.Sub(s.newest.Written) > 2*target.Heartbeat
}

// wait lets a moment pass, and reports whether a run with Once is done.
func (s *standby) wait(ctx context.Context) (done bool, err error) {
	if err := wait.Sleep(ctx, lockPoll); err != nil || time.Since(s.looked) < targetPoll {
		return false, err
	}
	if !s.announced {
		s.announced, s.outage = true, wait.Outage{}
		s.Monitor.standBy()
		s.Log.Info("standing by", "writer", s.newest.Writer.Host)
	}
	before, asked := s.newest.Number, time.Now()
	if err := s.look(ctx); err != nil {
		return false, err
	} else if s.newest == nil {
		return false, errors.New("the target was emptied")
	}
	if s.looked = asked; s.newest.Number != before {
		s.heard = time.Now()
	}
	if !s.Once {
		return false, nil
	}
	return s.published(ctx)
}

// published reports whether the writer has published all that was committed at our start.
func (s *standby) published(ctx context.Context) (done bool, err error) {
	if s.goal == 0 {
		if s.goal, err = s.source.End(ctx); err != nil {
			return false, err
		}
	}
	if s.passed == 0 {
		if s.newest.Position == nil || s.newest.Position.Point < s.goal {
			return false, nil
		}
		s.passed = s.newest.Number
	}
	requests, err := target.Requests(ctx, s.Target)
	if err != nil || slices.ContainsFunc(requests, func(r *target.Request) bool { return s.Has(r.Table) }) {
		return false, err
	}
	state, err := target.Load(ctx, s.Target)
	if err != nil {
		return false, err
	}
	listings, err := s.source.Tables(ctx)
	if err != nil {
		return false, err
	}
	return s.judge(ctx, state, listings)
}

func (s *standby) judge(ctx context.Context, state *target.State, listings []source.Listing) (bool, error) {
	var theirs Settings
	if err := json.Unmarshal(state.Footer.Writer.Settings, &theirs); err != nil {
		return false, err
	}
	manifests := map[row.Name]*table.Manifest{}
	for _, m := range state.Tables {
		manifests[m.Name] = m
	}
	var left Unmirrored
	for _, l := range listings {
		switch m := manifests[l.Name]; {
		case !s.Has(l.Name):
		case !theirs.Has(l.Name):
			left = append(left, unmirrored(l.Name, fault.Fault{
				Cause: "the process that writes the target leaves it out", Cure: "add it to that process's --tables"}))
		case m == nil:
			return false, nil
		case m.Cure != "":
			left = append(left, unmirrored(l.Name, fault.Fault{Cause: m.Cause, Cure: m.Cure}))
		case m.State != table.Streaming:
			return false, nil
		default:
			if entries := state.Unapplied(m); len(entries) > 0 && entries[0].Segment <= s.passed {
				return false, nil
			}
			if shown, err := s.shown(ctx, m); !shown {
				return false, err
			}
		}
	}
	if left != nil {
		return true, left
	}
	return true, nil
}

// shown reports that readers see what a manifest says, or something later. They follow it a moment after its commit.
func (s *standby) shown(ctx context.Context, m *table.Manifest) (bool, error) {
	if s.reaching[m.Name] == nil {
		s.reaching[m.Name] = m
	}
	m = s.reaching[m.Name]
	var since time.Time
	var err error
	switch {
	case m.Published.Form.Storage == table.Iceberg:
		since, err = iceberg.ShownSince(ctx, s.Target, s.Iceberg.Catalog, m.Name)
	case s.announces():
		err = s.Hive.Ask(func(client *hive.Client) (err error) {
			owner := hive.Owner{Client: client, Source: m.Name, URL: s.Target.URL, Target: s.newest.Writer.Target, Epoch: s.newest.Writer.Epoch}
			since, err = (&hive.Mirror{Owner: owner, Name: s.Hive.NameOf(m.Name)}).ShownSince(ctx)
			return err
		})
	default:
		return folder.Shown(ctx, s.Target, m)
	}
	return err == nil && !since.Before(m.Published.Published), err
}
