format: jb-book
root: book/index
parts:
  - caption: Overview
    chapters:
      - file: book/scoreboard
      - file: book/notation
      - file: book/glossary
      - file: book/references
      - file: book/citing
  - caption: The papers
    chapters:
      - file: book/specialisation/index
        sections:
          - file: book/specialisation/race
          - file: book/specialisation/units
          - file: book/specialisation/forgetting
          - file: book/specialisation/consolidation
          - file: book/specialisation/autoencoders
      - file: book/scaling/index
        sections:
          - file: book/scaling/model
          - file: book/scaling/linear
          - file: book/scaling/features
          - file: book/scaling/plateaus
          - file: book/scaling/convergence
      - file: book/kernels/index
        sections:
          - file: book/kernels/kernel
          - file: book/kernels/phases
          - file: book/kernels/networks
          - file: book/kernels/stopping
          - file: book/kernels/drift
      - file: book/connectivity/index
        sections:
          - file: book/connectivity/lines
          - file: book/connectivity/curvature
          - file: book/connectivity/breaking
          - file: book/connectivity/mcsgd
          - file: book/connectivity/table
          - file: book/connectivity/equal
      - file: book/anatomy/index
        sections:
          - file: book/anatomy/layers
          - file: book/anatomy/remedies
          - file: book/anatomy/survival
          - file: book/anatomy/semantics
          - file: book/anatomy/model
  - caption: Beyond the papers
    chapters:
      - file: book/bridges/index
        sections:
          - file: book/bridges/hump
          - file: book/bridges/spectra
          - file: book/bridges/lines
          - file: book/bridges/tangent
          - file: book/bridges/consolidation
      - file: book/pretrained/index
        sections:
          - file: book/pretrained/layers
          - file: book/pretrained/moves
          - file: book/pretrained/tasks
          - file: book/pretrained/repairs
  - caption: Guide
    chapters:
      - file: book/guide/installing
      - file: book/guide/running
      - file: book/guide/checking
      - file: book/guide/parameters
      - file: book/guide/sweeps
      - file: book/guide/clusters
      - file: book/guide/data
      - file: book/guide/results
      - file: book/guide/diagnose
      - file: book/guide/your_model
      - file: book/guide/spectrum
      - file: book/guide/speed
        sections:
          - glob: book/guide/speed/*
      - file: book/guide/api
        sections:
          - glob: book/guide/api/*
      - file: book/guide/contributing
      - file: book/guide/sixth_paper
