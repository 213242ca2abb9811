site_name: steer
site_description: Which of two conflicting values does a language model prefer, and how far can it be steered?
site_dir: .site
theme: readthedocs
hooks: [docs/site_files.py]
not_in_nav: |
  /steer/
  /plots/
validation:
  omitted_files: warn
  anchors: warn
nav:
  - README.md
  - Tutorials:
      - docs/first-study.md
      - docs/choices.md
      - docs/doing.md
      - docs/principles.md
      - docs/tune.md
  - Studies:
      - docs/methods.md
      - docs/wordings.md
      - docs/many.md
      - docs/compare.md
      - docs/audit.md
      - docs/reference.md
      - docs/clash.md
      - docs/reasoning.md
      - docs/robustness.md
  - Reference:
      - docs/glossary.md
      - docs/experiments.md
      - docs/data.md
      - docs/mapping.md
      - docs/building.md
      - docs/models.md
      - docs/local.md
      - docs/cost.md
      - docs/batches.md
      - docs/stopping.md
      - docs/store.md
      - docs/results.md
      - docs/report.md
      - docs/python.md
      - docs/runners.md
  - How it works:
      - docs/method.md
      - docs/statistics.md
      - docs/replies.md
      - docs/performance.md
  - CHANGELOG.md
  - CONTRIBUTING.md
