version: "2"
linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - misspell
    - nolintlint
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    # The layers, from the top down. Each rule names the folders below a layer, and keeps them from importing it.
    # Tests may import anything.
    depguard:
      rules:
        testing:
          files: ["$all", "!$test", "!${config-path}/{internal/testing,passes/internal/passtest}/**"]
          deny:
            - { pkg: github.com/gerun/gerun/internal/testing, desc: only tests may import it }
        command:
          files: ["$all", "!$test", "!${config-path}/{cmd,internal/cli,internal/testing}/**"]
          deny:
            - { pkg: github.com/gerun/gerun/internal/cli, desc: only the command may import it }
        optional:
          files:
            - "!$test"
            - ${config-path}/*.go
            - ${config-path}/{actors,streams,passes,op,graph,tensor}/**
            - ${config-path}/internal/{backend,simulate,timeline,importer,plan,interp,ops,analysis,state,runner,device,kernels,base}/**
          deny:
            - { pkg: github.com/gerun/gerun/bench, desc: it is in a higher layer }
            - { pkg: github.com/gerun/gerun/picture, desc: it is in a higher layer }
            - { pkg: github.com/gerun/gerun/remote, desc: it is in a higher layer }
            - { pkg: github.com/gerun/gerun/serve, desc: it is in a higher layer }
            - { pkg: github.com/gerun/gerun/text, desc: it is in a higher layer }
        root:
          files:
            - "!$test"
            - ${config-path}/{actors,streams,passes,op,graph,tensor}/**
            - ${config-path}/internal/{backend,simulate,timeline,importer,plan,interp,ops,analysis,state,runner,device,kernels,base}/**
          deny:
            - { pkg: github.com/gerun/gerun$, desc: it is in a higher layer }
        actors:
          files:
            - "!$test"
            - ${config-path}/{streams,passes,op,graph,tensor}/**
            - ${config-path}/internal/{importer,plan,interp,ops,analysis,state,runner,device,kernels,base}/**
          deny:
            - { pkg: github.com/gerun/gerun/actors, desc: it is in a higher layer }
            - { pkg: github.com/gerun/gerun/internal/backend, desc: it is in a higher layer }
            - { pkg: github.com/gerun/gerun/internal/simulate, desc: it is in a higher layer }
            - { pkg: github.com/gerun/gerun/internal/timeline, desc: it is in a higher layer }
        streams:
          files:
            - "!$test"
            - ${config-path}/{passes,op,graph,tensor}/**
            - ${config-path}/internal/{importer,plan,interp,ops,analysis,state,runner,device,kernels,base}/**
          deny:
            - { pkg: github.com/gerun/gerun/streams, desc: it is in a higher layer }
        passes:
          files:
            - "!$test"
            - ${config-path}/{op,graph,tensor}/**
            - ${config-path}/internal/{importer,plan,interp,ops,analysis,state,runner,device,kernels,base}/**
          deny:
            - { pkg: github.com/gerun/gerun/passes, desc: it is in a higher layer }
        importer:
          files:
            - "!$test"
            - ${config-path}/{op,graph,tensor}/**
            - ${config-path}/internal/{interp,ops,analysis,state,runner,device,kernels,base}/**
          deny:
            - { pkg: github.com/gerun/gerun/internal/importer, desc: it is in a higher layer }
            - { pkg: github.com/gerun/gerun/internal/plan, desc: it is in a higher layer }
        interp:
          files:
            - "!$test"
            - ${config-path}/{op,graph,tensor}/**
            - ${config-path}/internal/{ops,analysis,state,runner,device,kernels,base}/**
          deny:
            - { pkg: github.com/gerun/gerun/internal/interp, desc: it is in a higher layer }
        ops:
          files:
            - "!$test"
            - ${config-path}/{op,graph,tensor}/**
            - ${config-path}/internal/{analysis,state,runner,device,kernels,base}/**
          deny:
            - { pkg: github.com/gerun/gerun/internal/ops, desc: it is in a higher layer }
        analysis:
          files:
            - "!$test"
            - ${config-path}/{op,graph,tensor}/**
            - ${config-path}/internal/{runner,device,kernels,base}/**
          deny:
            - { pkg: github.com/gerun/gerun/internal/analysis, desc: it is in a higher layer }
            - { pkg: github.com/gerun/gerun/internal/state, desc: it is in a higher layer }
        op:
          files:
            - "!$test"
            - ${config-path}/{graph,tensor}/**
            - ${config-path}/internal/{device,kernels,base}/**
          deny:
            - { pkg: github.com/gerun/gerun/op, desc: it is in a higher layer }
            - { pkg: github.com/gerun/gerun/internal/runner, desc: it is in a higher layer }
        graph:
          files:
            - "!$test"
            - ${config-path}/tensor/**
            - ${config-path}/internal/{kernels,base}/**
          deny:
            - { pkg: github.com/gerun/gerun/graph, desc: it is in a higher layer }
            - { pkg: github.com/gerun/gerun/internal/device, desc: it is in a higher layer }
        tensor:
          files:
            - "!$test"
            - ${config-path}/internal/base/**
          deny:
            - { pkg: github.com/gerun/gerun/tensor, desc: it is in a higher layer }
            - { pkg: github.com/gerun/gerun/internal/kernels, desc: it is in a higher layer }
  exclusions:
    generated: strict
    presets:
      - std-error-handling
    rules:
      # The field is deprecated for users, and is how this module's own packages reach a plan.
      - linters: [staticcheck]
        text: 'SA1019: .*\.Executable is deprecated'
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
