package main

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// A state is a published version of a table.
type state struct {
	version string
	seen    time.Time
	// Rows tell how many transactions an Iceberg table's has, and Seconds what DuckDB takes to scan it.
	Rows    int
	Seconds float64
}

// watchStates notes when each version appears, until finish returns them.
func watchStates(ctx context.Context, newest func() (string, error)) (finish func() []state) {
	ctx, stop := context.WithCancel(ctx)
	watched := make(chan []state)
	go func() {
		var states []state
		for last := false; !last; time.Sleep(10 * time.Millisecond) {
			last = ctx.Err() != nil
			if version, err := newest(); err == nil && (states == nil || states[len(states)-1].version != version) {
				states = append(states, state{version: version, seen: time.Now()})
			}
		}
		watched <- states
	}()
	return func() []state {
		stop()
		return <-watched
	}
}

// reportDelays prints the time from commit to queryable. showing returns the first state that has so many transactions, or -1.
func reportDelays(committed []time.Time, states []state, showing func(transactions int) int) error {
	var delays []time.Duration
	for i, at := range committed {
		shown := showing(i + 1)
		if shown < 0 {
			return fmt.Errorf("transaction %d was never shown", i)
		}
		delays = append(delays, states[shown].seen.Sub(at).Round(time.Millisecond))
	}
	slices.Sort(delays)
	last := len(delays) - 1
	fmt.Printf("- Commit to queryable: median %s, p99 %s (goal: 2s).\n", delays[last/2], delays[last*99/100])
	return nil
}
