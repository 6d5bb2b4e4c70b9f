version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  settings:
    depguard:
      rules:
        science:
          files:
            - "**/internal/**"
            - "!**/internal/artifact/**"
            - "!**/internal/blob/**"
            - "!**/internal/output/**"
            - "!**/internal/sitedata/**"
          deny:
            - pkg: github.com/forewarn/forewarn/internal/artifact
              desc: science takes values, and activities store them
            - pkg: github.com/forewarn/forewarn/internal/blob
              desc: science takes values, and activities store them
        internal:
          files: ["**/internal/**"]
          deny:
            - pkg: go.temporal.io
              desc: Temporal belongs in activities, workflows, worker and cmd
            - pkg: github.com/forewarn/forewarn/activities
              desc: internal packages lie below activities
            - pkg: github.com/forewarn/forewarn/workflows
              desc: internal packages lie below workflows
            - pkg: github.com/forewarn/forewarn/worker
              desc: internal packages lie below the worker
        aws:
          files: ["$all", "!**/internal/blob/**"]
          deny:
            - pkg: github.com/aws
              desc: reach S3 through internal/blob
        server:
          files: ["$all", "!**/worker/**"]
          deny:
            - pkg: go.temporal.io/server
              desc: only the worker package embeds the server
        activities:
          files: ["**/activities/**"]
          deny:
            - pkg: github.com/forewarn/forewarn/workflows
              desc: activities lie below workflows
            - pkg: github.com/forewarn/forewarn/worker
              desc: activities lie below the worker
        workflows:
          files: ["**/workflows/**", "!$test"]
          deny:
            - pkg: github.com/forewarn/forewarn/internal/blob
              desc: a workflow is replayed, so it does no I/O
            - pkg: github.com/forewarn/forewarn/worker
              desc: workflows lie below the worker
            - pkg: os
              desc: a workflow is replayed, so it does no I/O
            - pkg: net
              desc: a workflow is replayed, so it does no I/O
            - pkg: math/rand
              desc: a workflow is replayed, so it must be deterministic
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    paths:
      - node_modules

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/forewarn/forewarn

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
