version: "2"

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - nolintlint
    - rowserrcheck
    - unconvert
    - wastedassign

  exclusions:
    presets: [std-error-handling]

  settings:
    # Imports point down this list, and no stage imports another. Tests are exempt.
    #
    #   cmd/
    #   internal/mirror, internal/web, internal/verify, internal/sqoop, and internal/connect, shape and shard, which they share
    #   snapshot/, cdc/, merge/, sink/
    #   the rest of internal/
    #   internal/row
    #
    # Each rule names a layer, and in "files" those that may not import it.
    depguard:
      rules:
        test-rig:
          files: ["!$test", "!${config-path}/test/**", "!**/*test/*.go"]
          deny:
            - { pkg: freshet/test, desc: the product does not depend on its test rig }
        services:
          files:
            - "${config-path}/{snapshot,cdc,merge,sink,internal}/**"
            - &not-services "!${config-path}/internal/{mirror,web,verify,sqoop,connect,shape,shard}/**"
            - "!$test"
          deny:
            - { pkg: freshet/internal/mirror, desc: it lies above the stages }
            - { pkg: freshet/internal/shape, desc: it lies above the stages }
            - { pkg: freshet/internal/shard, desc: it lies above the stages }
            - { pkg: freshet/internal/sqoop, desc: it lies above the stages }
            - { pkg: freshet/internal/verify, desc: it lies above the stages }
        # Within the service: mirror, then its outlets feed and announce, of which neither imports the other, then what they share.
        outlets:
          files: ["${config-path}/internal/mirror/*/*.go", "!$test"]
          deny:
            - { pkg: freshet/internal/mirror/announce, desc: &outlet only the service itself starts an outlet }
            - { pkg: freshet/internal/mirror/feed, desc: *outlet }
            - { pkg: freshet/cdc, desc: only the service itself reads the log }
        snapshot:
          files: ["${config-path}/{cdc,merge,sink,internal}/**", *not-services, "!$test"]
          deny:
            - { pkg: freshet/snapshot, desc: &stage only the layers above the stages import one }
        cdc:
          files: ["${config-path}/{snapshot,merge,sink,internal}/**", *not-services, "!$test"]
          deny:
            - { pkg: freshet/cdc, desc: *stage }
        merge:
          files: ["${config-path}/{snapshot,cdc,sink,internal}/**", *not-services, "!$test"]
          deny:
            - { pkg: freshet/merge, desc: *stage }
        sink:
          files: ["${config-path}/{snapshot,cdc,merge,internal}/**", *not-services, "!$test"]
          deny:
            - { pkg: freshet/sink, desc: *stage }
        above-row:
          list-mode: lax
          files: ["${config-path}/internal/row/**", "!$test"]
          allow: [freshet/internal/row]
          deny:
            - { pkg: freshet/, desc: internal/row depends on nothing of ours }
