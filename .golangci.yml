version: "2"
run:
  tests: true
linters:
  enable: [depguard, errorlint, gocritic, misspell, nolintlint, revive, unconvert, unparam, wastedassign]
  settings:
    misspell:
      locale: UK
      mode: restricted # comments only: libraries spell their names the American way
    depguard:
      rules:
        science: # useful alone: knows nothing of the engine
          files: ["**/pkg/{lattice,zeromode,laser,pattern,spectra,nets,gain,emission,figure,threshold}/**", "**/internal/**", "!**/internal/{kernel,testkinds}/**", "!$test"]
          deny:
            - {pkg: github.com/laseflow/laseflow/pkg/flow, desc: only steps knows both sides}
            - {pkg: github.com/laseflow/laseflow/pkg/store, desc: only steps knows both sides}
            - {pkg: github.com/laseflow/laseflow/pkg/h5, desc: science packages take plain values}
            - {pkg: github.com/laseflow/laseflow/pkg/labfile, desc: science packages take plain values}
            - {pkg: github.com/laseflow/laseflow/pkg/instrument, desc: science packages take plain values}
            - {pkg: github.com/laseflow/laseflow/pkg/measurement, desc: science packages take plain values}
        laboratory:
          files: ["**/pkg/{labfile,instrument,measurement}/**", "!$test"]
          deny:
            - {pkg: github.com/laseflow/laseflow/pkg/flow, desc: only steps knows both sides}
        engine: # knows nothing of lasers
          files: ["**/pkg/{flow,store,h5}/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/laseflow/laseflow/pkg/flow
            - github.com/laseflow/laseflow/pkg/store
            - github.com/laseflow/laseflow/pkg/h5
          deny:
            - {pkg: github.com/laseflow/laseflow/pkg, desc: the engine knows nothing of lasers}
        upward:
          files: ["**/pkg/**", "!**/pkg/{cli,notebook,project}/**", "!$test"]
          deny:
            - {pkg: github.com/laseflow/laseflow/pkg/steps, desc: imports run one way}
            - {pkg: github.com/laseflow/laseflow/pkg/project, desc: imports run one way}
            - {pkg: github.com/laseflow/laseflow/pkg/cli, desc: imports run one way}
            - {pkg: github.com/laseflow/laseflow/pkg/notebook, desc: imports run one way}
        cgo:
          files: ["$all", "!**/pkg/h5/**"]
          deny:
            - {pkg: gonum.org/v1/hdf5, desc: it is unsafe bare; use pkg/h5}
            - {pkg: github.com/gomlx/gomlx/backends/default, desc: it links a downloader}
  exclusions:
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
