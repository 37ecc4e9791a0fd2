package pgoutput

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"freshet/internal/fault"
	"freshet/internal/postgres"
	"freshet/internal/source"
)

// failoverVersion is the first version whose standbys can keep a copy of a slot.
const failoverVersion = 17

// slotState is a row of pg_replication_slots.
type slotState struct {
	restart, confirmed source.Point
	invalid, synced    bool
}

// inspectSlot fails with cdc.ErrLost if the slot is gone or of no more use.
func (l *log) inspectSlot(ctx context.Context, name string) (slotState, error) {
	var s slotState
	// The JSON reaches columns that older versions lack.
	err := l.server.Get(ctx, `
		SELECT coalesce(restart_lsn - '0/0', 0)::int8, coalesce(confirmed_flush_lsn - '0/0', 0)::int8,
		       wal_status IS NOT DISTINCT FROM 'lost' OR j->>'invalidation_reason' IS NOT NULL OR j @> '{"conflicting": true}',
		       j @> '{"synced": true}' AND pg_is_in_recovery()
		FROM pg_replication_slots s, to_jsonb(s) j WHERE slot_name = $1 AND database = current_database()`,
		[]any{name}, &s.restart, &s.confirmed, &s.invalid, &s.synced)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return s, lost("slot %s does not exist", name)
	case err == nil && s.invalid:
		return s, lost("the server has invalidated slot %s, as it does beyond max_slot_wal_keep_size", name)
	case err == nil && s.synced:
		return s, fault.New("this standby only keeps a copy of slot "+name+" for a failover", "give the primary's address, or promote the standby")
	}
	return s, err
}

// takeSlot readies the existing slot for reading, and returns the point it has been confirmed to.
func (l *log) takeSlot(ctx context.Context) (source.Point, error) {
	state, err := l.inspectSlot(ctx, l.name)
	if err != nil || !l.observer {
		return state.confirmed, err
	}
	l.slot = postgres.TemporaryName()
	err = l.conn.Exec(ctx, copySlotSQL(l.name, l.slot)).Close()
	if err != nil {
		return 0, postgres.ExplainSlot(err)
	}
	state, err = l.inspectSlot(ctx, l.slot)
	return state.confirmed, err
}

func (l *log) createSlot(ctx context.Context) (source.Point, error) {
	if _, err := l.server.DropSlot(ctx, l.slot); err != nil {
		return 0, err
	}
	options := "SNAPSHOT 'nothing'"
	if l.server.Version() >= failoverVersion && !l.history.standby {
		options += ", FAILOVER"
	}
	point, _, err := l.conn.CreateSlot(ctx, l.slot, false, options)
	return point, err
}

// copySlotSQL makes a copy of a slot that ends with the session.
func copySlotSQL(slot, name string) string {
	return fmt.Sprintf("SELECT pg_copy_logical_replication_slot(%s, %s, true)", postgres.Literal(slot), postgres.Literal(name))
}

// advanceSQL confirms a point while the slot is not being streamed.
func advanceSQL(slot string, to source.Point) string {
	return fmt.Sprintf("SELECT pg_replication_slot_advance(slot_name, '%s') FROM pg_replication_slots "+
		"WHERE slot_name = %s AND confirmed_flush_lsn <= '%[1]s'", postgres.LSN(to), postgres.Literal(slot))
}
