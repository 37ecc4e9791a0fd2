package snapshot

import (
	"context"
	"sync"

	"freshet/internal/row"
)

// relayBatches lets a reader go on while a row group is compressed and stored.
const relayBatches = 3

// relay is Drain with take on a goroutine of its own, at the price of copying each batch.
func relay(columns []row.Column, read func(Emit) error, take Emit) error {
	full, spare := make(chan *row.Batch, relayBatches), make(chan *row.Batch, relayBatches)
	for range relayBatches {
		spare <- row.NewBatch(columns)
	}
	taking, fail := context.WithCancelCause(context.Background())
	defer fail(nil)
	var pending sync.WaitGroup
	go func() {
		for b := range full {
			if taking.Err() == nil {
				if err := take(b); err != nil {
					fail(err)
				}
			}
			b.Reset()
			spare <- b
			pending.Done()
		}
	}()
	err := Drain(read, func(b *row.Batch) error {
		if b.Size() > 2*row.BatchBytes { // a huge value is not held twice
			if pending.Wait(); taking.Err() == nil {
				return take(b)
			}
		} else {
			next := <-spare
			next.AppendRange(b, 0, b.Len())
			pending.Add(1)
			full <- next
		}
		return context.Cause(taking)
	})
	close(full)
	if pending.Wait(); taking.Err() != nil {
		return context.Cause(taking)
	}
	return err
}
