# Both run on every commit, since deleting any file can break a skill's link.
- id: curator-audit
  name: audit the skills that change
  description: Builds curator on first use, which takes several minutes.
  language: rust
  entry: curator audit --strict
  args: [--base, HEAD]
  pass_filenames: false
  always_run: true
  stages: [pre-commit, manual]

- id: curator-audit-installed
  name: audit the skills that change
  description: Uses the curator on your PATH.
  language: system
  entry: curator audit --strict
  args: [--base, HEAD]
  pass_filenames: false
  always_run: true
  stages: [pre-commit, manual]
