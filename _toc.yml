format: jb-book
root: book/index
parts:
  - caption: Start here
    chapters:
      - file: book/scorecard
      - file: book/primer
      - file: book/stand_ins
  - caption: "INNER: pain and opioid use"
    chapters:
      - glob: notebooks/inner/*
  - caption: "Comorbidities: readmission"
    chapters:
      - glob: notebooks/comorbidity/*
  - caption: "Impact scores: COVID-19"
    chapters:
      - glob: notebooks/covid/*
  - caption: Beyond the papers
    chapters:
      - glob: notebooks/beyond/*
  - caption: Appendices
    chapters:
      - file: book/errata
      - file: book/teaching
      - file: book/glossary
      - file: book/bibliography
  - caption: Manual
    chapters:
      - file: docs/building
      - file: docs/report
      - file: docs/reading
      - file: docs/saving
      - file: docs/networks
      - file: docs/subgroups
      - file: docs/lasso
      - file: docs/explain
      - file: docs/events
      - file: docs/uncertainty
      - file: docs/experiments
      - file: docs/cluster
      - file: docs/benchmarks
      - file: docs/api
      - file: docs/contributing
