package warehouse

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	hms "github.com/beltran/gohive/hive_metastore"

	"freshet/internal/fault"
	"freshet/internal/record"
	"freshet/internal/row"
	"freshet/internal/sqoop/directory"
	"freshet/internal/sqoop/importer"
	"freshet/sink/files"
	"freshet/sink/hive"
)

// maxPartitions is above what a metastore copes with well, and stops an import whose key is the wrong column.
const maxPartitions = 20_000

// partitioned is the destination of rows that choose their own partitions. All files go in by one change of the
// table's folder.
type partitioned struct {
	*Table
	files *importer.Files

	mu sync.Mutex
	// seen holds the values of the partitions, by folder.
	seen map[string][]string
	// writing lets one split at a time hold a format's buffers.
	writing sync.Mutex
}

func (p *partitioned) note(values []string) (folder string, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	folder = p.folderOf(values)
	if p.seen[folder] = values; len(p.seen) > maxPartitions {
		return "", fault.New(fmt.Sprintf("the rows have more than the limit of %d partitions", maxPartitions), "import them in parts, with --where")
	}
	return folder, nil
}

func (p *partitioned) commit(ctx context.Context, mark directory.Mark) error {
	var missing []*hms.Partition
	for _, folder := range slices.Sorted(maps.Keys(p.seen)) {
		want := p.newPartition(p.seen[folder])
		exists, err := p.join(ctx, want)
		if err != nil {
			return err
		}
		if !exists {
			missing = append(missing, want)
		}
	}
	return p.publish(ctx, missing, func() error { return p.files.Commit(ctx, mark) })
}

// join readies a partition for more rows, if it exists.
func (p *partitioned) join(ctx context.Context, want *hms.Partition) (exists bool, err error) {
	if p.found != p.want {
		return false, nil
	}
	have, err := p.store.partition(ctx, want.Values)
	if have == nil {
		return false, err
	}
	sameColumns := slices.EqualFunc(have.Sd.Cols, want.Sd.Cols, (*hms.FieldSchema).Equals)
	if !hive.SamePlace(have.Sd.Location, want.Sd.Location) || have.Sd.InputFormat != want.Sd.InputFormat ||
		delimited(p.Layout.Format) && (!sameColumns || !maps.Equal(have.Sd.SerdeInfo.Parameters, want.Sd.SerdeInfo.Parameters)) {
		return true, fault.New(fmt.Sprintf("the partition %s of %s has a location or a format of its own", p.folderOf(want.Values), p.name),
			"import its rows by themselves, with --where, --hcatalog-partition-keys and --hcatalog-partition-values")
	}
	return true, p.forgetPartition(ctx, have)
}

// A sorter takes a split's rows in any order, and in the end writes one file for each of their partitions.
type sorter struct {
	*partitioned
	ctx        context.Context
	split      int
	rows, keys *Conformer
	printers   []record.Printer
	// folders holds those of the partitions, by their keys' text, and chosen that of each row of a batch.
	folders map[string]string
	chosen  []string
	heap    *heap
}

func (p *partitioned) create(ctx context.Context, split int) *sorter {
	s := &sorter{
		partitioned: p, ctx: ctx, split: split, rows: p.NewConformer(), keys: p.conformer(p.keyed), folders: map[string]string{},
		heap: newHeap(record.Columns(p.Layout.Fields)),
	}
	for _, key := range p.keyed {
		s.printers = append(s.printers, record.NewPrinter(key.Type, p.Layout.Zone))
	}
	return s
}

func (s *sorter) Write(b *row.Batch) error {
	keys, err := s.keys.Conform(b)
	if err != nil {
		return err
	}
	rows, err := s.rows.Conform(b)
	var text []byte
	s.chosen = s.chosen[:0]
	for i := 0; err == nil && i < b.Len(); i++ {
		text = text[:0]
		for k, printer := range s.printers {
			if v := &keys.Vectors[k]; v.Cells[i] == row.Value {
				text = printer(text, v, i)
			}
			text = append(text, keys.Vectors[k].Cells[i], 0xff) // which is in no UTF-8
		}
		folder, known := s.folders[string(text)]
		if !known {
			folder, err = s.meet(text)
		}
		s.chosen = append(s.chosen, folder)
	}
	if err != nil {
		return err
	}
	return s.heap.add(rows, s.chosen)
}

// meet returns the folder of a partition that this split has not had yet.
func (s *sorter) meet(text []byte) (string, error) {
	values, parts := s.staticValues(), bytes.Split(text, []byte{0xff})
	for k, key := range s.keyed {
		value, cell := string(parts[k][:len(parts[k])-1]), parts[k][len(parts[k])-1]
		switch {
		case cell != row.Value:
			value = nullPartition
		case value == "" || value == nullPartition:
			return "", fault.New(fmt.Sprintf("the partition key %s is %q in a row, which Hive would read as NULL", key.Name, value),
				"give such rows another value, in a --query")
		case key.Type.Kind == row.Timestamp:
			value = strings.TrimSuffix(value, ".0")
		}
		values[indexOf(s.want.PartitionKeys, key.Name)] = value
	}
	folder, err := s.note(values)
	s.folders[string(text)] = folder
	return folder, err
}

func (s *sorter) Close() (importer.Written, error) {
	defer s.heap.close()
	s.writing.Lock()
	defer s.writing.Unlock()
	written := importer.Written{Notes: s.rows.Notes()}
	for _, folder := range slices.Sorted(maps.Values(s.folders)) {
		if err := s.writeFile(folder, &written); err != nil {
			return written, err
		}
	}
	return written, nil
}

func (s *sorter) writeFile(folder string, written *importer.Written) error {
	name := fmt.Sprintf("%s/part-m-%05d%s", folder, s.split, files.Suffix(s.Layout))
	w, err := s.files.CreateFile(s.ctx, name, s.Layout)
	if err != nil {
		return err
	}
	defer w.Discard()
	if err := s.heap.each(folder, w.Write); err != nil {
		return err
	}
	file, err := w.Close()
	written.Bytes += file.Bytes
	written.Notes.Merge(name, file.Notes)
	return err
}

func (s *sorter) Discard() { s.heap.close() }
