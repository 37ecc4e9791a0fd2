// Package outlet is what a writer shares with the parts that follow its commits
// and make none: the feed to Kafka, and the announcer of tables in Hive.
package outlet

import (
	"context"
	"log/slog"
	"path"

	"freshet/internal/mirror/journal"
	"freshet/internal/row"
	"freshet/internal/segment"
	"freshet/internal/store"
	"freshet/internal/table"
	"freshet/merge"
)

// Writer is a session, as far as its outlets know it.
type Writer struct {
	Store store.Writer
	// Desk is the folder for unfinished files.
	Desk string
	// First is the segment with which the session began. Its number is the epoch.
	First   *segment.Footer
	Journal *journal.Journal
	// Stamp returns a name that has not been used.
	Stamp  func(prefix string) string
	Memory int64
	Once   bool
	Log    *slog.Logger
}

// Engine returns one for an outlet's own merges, which so never wait behind a table's. It spills to a folder on the desk.
func (w Writer) Engine(folder string) *merge.Engine {
	return merge.NewEngine(w.Store, path.Join(w.Desk, folder), func() string { return w.Stamp(table.FilePrefix) }, w.Memory/8)
}

// CheckFence fails if another writer has taken over.
func CheckFence(ctx context.Context, w store.Writer, desk string) error {
	return w.Remove(ctx, path.Join(desk, "probe"))
}

// Table is a follower, as far as its outlets know it.
type Table struct {
	Name  row.Name
	Log   *slog.Logger
	Board *Board
	Gauge *Gauge
}

// Streaming reports that the stream's changes belong to the published generation.
func Streaming(m *table.Manifest) bool { return m.Stream != nil && m.Copy == nil }
