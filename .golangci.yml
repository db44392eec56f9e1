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
        plain: # what a user's kind names needs no engine, no science and no cgo
          files: ["**/pkg/{steps,h5,flow}/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/laseflow/laseflow/pkg/h5
            - github.com/laseflow/laseflow/pkg/flow/task
          deny:
            - {pkg: github.com/laseflow/laseflow/, desc: these packages hold plain values}
        science: # useful alone, as are the small helpers
          files: ["**/pkg/*/**", "**/internal/*/**", "!**/pkg/{cli,notebook,steps,h5,flow,labfile}/**", "!**/internal/{engine,bench,project,kinds,kernel,testkinds}/**", "!$test"]
          deny:
            - {pkg: github.com/laseflow/laseflow/internal/engine, desc: science packages take plain values}
            - {pkg: github.com/laseflow/laseflow/internal/bench, desc: science packages take plain values}
            - {pkg: github.com/laseflow/laseflow/pkg/flow, desc: science packages take plain values}
            - {pkg: github.com/laseflow/laseflow/pkg/h5, desc: science packages take plain values}
            - {pkg: github.com/laseflow/laseflow/pkg/labfile, desc: science packages take plain values}
        laboratory: # reads HDF5, and knows no more of the engine
          files: ["**/pkg/labfile/**", "**/internal/bench/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/laseflow/laseflow/internal/engine/hdf5
          deny:
            - {pkg: github.com/laseflow/laseflow/internal/engine, desc: only kinds know both sides}
            - {pkg: github.com/laseflow/laseflow/pkg/flow, desc: only kinds know both sides}
        engine: # knows nothing of lasers
          files: ["**/internal/engine/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/laseflow/laseflow/pkg/flow/task
            - github.com/laseflow/laseflow/pkg/h5
          deny:
            - {pkg: github.com/laseflow/laseflow/pkg, desc: the engine knows nothing of lasers}
            - {pkg: github.com/laseflow/laseflow/internal/bench, desc: the engine knows nothing of lasers}
        kinds: # see the engine only through task, and share only what is made for it
          files: ["**/internal/kinds/*/**", "!**/internal/kinds/{kindtest,script}/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/laseflow/laseflow/internal/kinds/draw
            - github.com/laseflow/laseflow/internal/kinds/inputs
            - github.com/laseflow/laseflow/internal/kinds/readings
          deny:
            - {pkg: github.com/laseflow/laseflow/internal/engine, desc: use pkg/flow/task}
            - {pkg: github.com/laseflow/laseflow/internal/kinds, desc: no subject imports another}
        scripts: # whose inputs and results have no Go type, and so are datasets
          files: ["**/internal/kinds/script/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/laseflow/laseflow/internal/engine/dynamic
            - github.com/laseflow/laseflow/internal/engine/hdf5
            - github.com/laseflow/laseflow/internal/engine/uses
            - github.com/laseflow/laseflow/internal/kinds/inputs
            - github.com/laseflow/laseflow/internal/kinds/readings
          deny:
            - {pkg: github.com/laseflow/laseflow/internal/engine, desc: use internal/engine/dynamic}
            - {pkg: github.com/laseflow/laseflow/internal/kinds, desc: no subject imports another}
        below-kinds:
          files: ["**/pkg/**", "**/internal/**", "!**/pkg/{cli,notebook}/**", "!**/internal/{project,kinds}/**", "!$test"]
          deny:
            - {pkg: github.com/laseflow/laseflow/internal/kinds, desc: imports run one way}
            - {pkg: github.com/laseflow/laseflow/pkg/steps, desc: imports run one way}
        below-project:
          files: ["**/pkg/**", "**/internal/**", "!**/pkg/{cli,notebook}/**", "!**/internal/project/**", "!$test"]
          deny:
            - {pkg: github.com/laseflow/laseflow/internal/project, desc: imports run one way}
        below-interfaces:
          files: ["**/pkg/**", "**/internal/**", "!$test"]
          deny:
            - {pkg: github.com/laseflow/laseflow/pkg/cli, desc: imports run one way}
            - {pkg: github.com/laseflow/laseflow/pkg/notebook, desc: imports run one way}
        cgo:
          files: ["$all", "!**/internal/engine/hdf5/**"]
          deny:
            - {pkg: gonum.org/v1/hdf5, desc: it is unsafe bare; use internal/engine/hdf5}
            - {pkg: github.com/gomlx/gomlx/backends/default, desc: it links a downloader}
  exclusions:
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
