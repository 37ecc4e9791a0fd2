package sqoop

import (
	"context"

	"freshet/internal/sqoop/console"
	"freshet/internal/sqoop/importer"
	"freshet/internal/sqoop/job"
	"freshet/internal/sqoop/line"
)

func (p *process) job(ctx context.Context, o *line.Options, c *console.Console) error {
	return job.Run(ctx, o, c, jobRunner{p})
}

type jobRunner struct{ *process }

func (p jobRunner) Run(ctx context.Context, o *line.Options) (next *string, err error) {
	if o.Mode == "" || o.Follow {
		return nil, p.run(ctx, o)
	}
	if err := p.load(ctx, o); err != nil {
		return nil, err
	}
	next, err = importer.Run(ctx, o, p.Console, destination)
	return next, tools[o.Tool].failed(err)
}

func (p jobRunner) Settle(ctx context.Context, o *line.Options) (*string, error) {
	if err := p.load(ctx, o); err != nil {
		return nil, err
	}
	next, committed, err := importer.Settle(ctx, o, p.Console, destination)
	if !committed || next == "" {
		return nil, err
	}
	return &next, err
}
