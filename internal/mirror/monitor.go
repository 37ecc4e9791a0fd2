package mirror

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"freshet/internal/fault"
	"freshet/internal/segment"
	"freshet/internal/source"
	"freshet/internal/table"
	"freshet/internal/target"
)

// Role is what a process is to its target.
type Role string

// The roles.
const (
	Starting    Role = "starting"
	Writing     Role = "writing"
	StandingBy  Role = "standing by"
	Interrupted Role = "interrupted"
)

// A Monitor lets others watch a run without reading its target. It is safe for concurrent use.
type Monitor struct {
	changes atomic.Int64

	mu       sync.Mutex
	view     View
	session  *session
	progress *Progress
}

// View is a run at one moment.
type View struct {
	Role Role
	// Address is the source's, once it has been reached.
	Address string
	// Trouble is why it is interrupted, fit to be shown to anyone.
	Trouble fault.Fault
	// State is nil unless the process has been the writer, and no other has been since.
	State *target.State
	// Changes counts the rows read from the log, Copied those read by copies, and Interruptions the sessions that failed.
	Changes, Copied, Interruptions int64
}

// View returns the run as it is now.
func (m *Monitor) View() View {
	m.mu.Lock()
	v, s, progress := m.view, m.session, m.progress
	m.mu.Unlock()
	if v.Changes = m.changes.Load(); v.Role == "" {
		v.Role = Starting
	}
	if progress != nil {
		v.Copied = progress.Figures().Read
	}
	if s != nil {
		v.State = s.state()
	}
	return v
}

func (m *Monitor) reach(address string, p *Progress) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.view.Address, m.progress = address, p
}

// write notes that a session has all its tables.
func (m *Monitor) write(s *session) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.view.Role, m.view.Trouble, m.session = Writing, fault.Fault{}, s
}

func (m *Monitor) standBy() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.view.Role, m.view.Trouble, m.session = StandingBy, fault.Fault{}, nil
}

// Interrupt notes a failure. The last session stays, whose tables are now falling behind.
func (m *Monitor) Interrupt(cause error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.view.Role, m.view.Trouble = Interrupted, interruption(cause)
	m.view.Interruptions++
}

// interruption returns what may be shown of why a session has failed.
func interruption(cause error) fault.Fault {
	f := fault.Public(cause)
	if errors.Is(cause, source.ErrUnreachable) {
		f.Cure = source.UnreachableCure
	}
	return f
}

// state returns what target.Load would, from memory.
func (s *session) state() *target.State {
	last, _ := s.journal.Newest()
	state := &target.State{Footer: &last, Pending: map[uint64][]segment.Entry{}}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range s.followers {
		m, _ := f.board.Latest()
		if m.Number > 0 {
			state.Tables = append(state.Tables, m)
		}
		if m.Stream != nil {
			state.Pending[m.Stream.ID], _, _ = s.journal.Unapplied(m.Stream.ID)
		}
	}
	slices.SortFunc(state.Tables, func(a, b *table.Manifest) int { return strings.Compare(a.Name.String(), b.Name.String()) })
	return state
}
