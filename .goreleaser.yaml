version: 2
project_name: forewarn

builds:
  - main: ./cmd/forewarn
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, README.md, CHANGELOG.md, docs, examples]

checksum:
  name_template: SHA256SUMS

changelog:
  disable: true

release:
  draft: true
  github:
    owner: forewarn
    name: forewarn
