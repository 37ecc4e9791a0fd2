package feed

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"slices"
	"strings"

	"freshet/internal/fault"
	"freshet/internal/row"
	"freshet/internal/segment"
	"freshet/internal/store"
	"freshet/internal/table"
	"freshet/internal/target"
	"freshet/sink/kafka"
)

// maxFills bounds the memory of the files that are being read.
const maxFills = 3

// beginFill points the cursor at the mirror's published rows, as soon as those will do.
func (t *topic) beginFill(ctx context.Context) (bool, error) {
	p := t.pump
	if err := t.checkOwner(); err != nil || p.underWay >= maxFills {
		return false, err
	}
	a, pending := t.pump.published(t.table)
	if a == nil {
		t.awaitsMirror = true
		return false, nil
	}
	if t.awaitsMirror = a.Rows.Discarded || t.outruns(a, pending); t.awaitsMirror || !p.Journal.HoldAlso(a.Next) {
		a.release()
		return false, t.askForRows(ctx, a)
	}
	file, err := p.storeAnchor(ctx, fillsDir, a)
	if p.fills[file] = a; err != nil {
		return false, err
	}
	p.underWay++
	t.reset(cursor{Stream: a.Stream, Request: a.Request, Segment: a.Next, Sweep: true, Fill: file})
	if t.queue, t.from = pending, a.Next; len(pending) > 0 {
		t.from = pending[len(pending)-1].Segment + 1
	}
	p.byStream[a.Stream], p.byName[t.name] = t, t
	t.plan = plan{Target: p.First.Writer.Target, Source: p.First.Writer.Identity, Format: p.Format}
	t.table.Log.Info("filling the topic", "topic", t.name, "rows", a.Rows.Rows())
	err = t.define(a.Rows.Table)
	m, _ := t.table.Board.Latest()
	t.followMirror(m)
	return true, err
}

func (p *pump) fillsUnderWay() (n int) {
	for _, t := range p.topics {
		if t.Fill != "" && t.stopped == nil {
			n++
		}
	}
	return n
}

// checkOwner refuses a topic that is another table's, as a fill would remove its keys.
func (t *topic) checkOwner() error {
	p := t.pump
	const cure = "choose another name with --kafka-prefix or --kafka-topic"
	if other := p.byName[t.name]; other != nil && other != t {
		return kafka.Refuse(fault.New(fmt.Sprintf("its topic %s is also that of %s", t.name, other.table.Name), cure))
	}
	theirs := &segment.Footer{Writer: segment.Writer{Identity: t.plan.Source}}
	if t.plan.Target != "" && t.plan.Target != p.First.Writer.Target && target.CheckSource(p.Store, theirs, p.First.Writer.Identity) != nil {
		return kafka.Refuse(fault.New(fmt.Sprintf("its topic %s is fed from another source, the database %s", t.name, strings.Join(t.plan.Source.Databases, ",")), cure))
	}
	return nil
}

// outruns reports that the topic should wait for later rows than a's: it has
// newer changes already, or those that follow may lack their old images.
func (t *topic) outruns(a *anchor, pending []segment.Entry) bool {
	if len(pending) == 0 {
		return false
	}
	newer := t.Stream == a.Stream && (a.Next < t.Segment || a.Next == t.Segment && t.Entries+t.Rows > 0)
	return newer || a.Next < t.pump.First.Number && t.pump.Storage != table.None
}

// askForRows has the table copied again if the mirror has discarded its rows.
func (t *topic) askForRows(ctx context.Context, a *anchor) error {
	if !a.Rows.Discarded || t.pump.asked[a.Stream] {
		return nil
	}
	err := target.Ask(ctx, t.pump.Store, target.Request{Table: t.table.Name}, nil)
	t.pump.asked[a.Stream] = err == nil
	return err
}

// fillRows returns the anchor that is being sent. If that is lost, the fill begins again.
func (t *topic) fillRows() *anchor {
	a := t.pump.fills[t.Fill]
	if a == nil || a.Rows == nil {
		t.forget("the record of its fill is lost")
		return nil
	}
	return a
}

// orRefill begins the fill again if err says that its files have expired.
func (t *topic) orRefill(err error) error {
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	t.forget("the files that it was being filled from are gone")
	return nil
}

// fill sends the next batch of the anchor's rows.
func (t *topic) fill(ctx context.Context) error {
	a := t.fillRows()
	if a == nil {
		return nil
	}
	if t.scan == nil {
		t.scan = newRowScan(ctx, t.pump.Store, a.Rows, a.stored(t.plan.Table.Schema.Columns), t.Filled)
	}
	b, from, err := t.scan.next()
	switch t.changed = true; {
	case err != nil:
		return t.orRefill(err)
	case b == nil:
		t.table.Log.Info("filled the topic", "topic", t.name, "rows", t.Filled)
		t.closeScan()
		t.Fill, t.Filled = "", 0
		return nil
	}
	rows, err := t.writer.Rows(ctx, b, from, a.Origin)
	t.Filled += int64(rows)
	return err
}

func (t *topic) closeScan() {
	if t.scan != nil {
		t.scan.close()
		t.scan = nil
	}
}

// A rowScan reads a generation a batch at a time, in an order that is the same in every process.
type rowScan struct {
	pull  func() (*row.Batch, error, bool)
	close func()
	skip  int64
	// folder holds a sweep's files.
	folder string
}

var errScanClosed = errors.New("the scan is closed")

func newRowScan(ctx context.Context, st store.Store, g *table.Generation, columns []row.Column, skip int64) *rowScan {
	s := &rowScan{skip: skip}
	unsent := *g
	for len(unsent.Files) > 0 && unsent.Files[0].Rows-unsent.Files[0].Dead <= s.skip {
		s.skip, unsent.Files = s.skip-unsent.Files[0].Rows+unsent.Files[0].Dead, unsent.Files[1:]
	}
	s.pull, s.close = iter.Pull2(func(yield func(*row.Batch, error) bool) {
		err := scanRows(ctx, st, &unsent, columns, nil, func(b *row.Batch) error {
			if !yield(b, nil) {
				return errScanClosed
			}
			return nil
		})
		if err != nil && !errors.Is(err, errScanClosed) {
			yield(nil, err)
		}
	})
	return s
}

// next returns a batch and the first of its rows that is not to be skipped, or nil at the end.
func (s *rowScan) next() (*row.Batch, int, error) {
	b, err, _ := s.pull()
	if b == nil {
		return nil, 0, err
	}
	from := min(s.skip, int64(b.Len()))
	s.skip -= from
	return b, int(from), nil
}

// scanRows visits a generation's rows, file by file.
func scanRows(ctx context.Context, st store.Store, g *table.Generation, columns []row.Column, wanted func(table.Bounds) bool, visit func(*row.Batch) error) error {
	if wanted != nil {
		g = new(*g)
		g.Files = slices.DeleteFunc(slices.Clone(g.Files), func(f table.File) bool { return !wanted(f.Bounds) })
	}
	g, err := g.WithMarks(ctx, st)
	for i := 0; err == nil && i < len(g.Files); i++ {
		err = g.Scan(ctx, st, g.Files[i], columns, wanted, visit)
	}
	return err
}
