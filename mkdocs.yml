# The manual as a site. `mkdocs serve` shows it, and `mkdocs build` writes it to site/.
site_name: mme-emotion
strict: true
use_directory_urls: false
hooks: [scripts/manual.py]
watch: [README.md, CHANGELOG.md, CONTRIBUTING.md, params.yaml]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: readthedocs
  highlightjs: false   # it would be fetched from the network, and the site fetches nothing
  navigation_depth: 2
extra_css: [site.css]

markdown_extensions:
  - toc: {permalink: true}

nav:
  - Home: README.md
  - Audit and repair a benchmark: [audit.md, repair.md, tables.md]
  - Evaluate a model:
      [running.md, evaluation.md, stress.md, leaderboard.md, baseline.md, judging.md, open-vocabulary.md, replies.md,
       harnesses.md]
  - Build a benchmark:
      [build.md, corpora.md, benchmarks.md, splits.md, multilingual.md, links.md, footage.md, clips.md, browse.md,
       generate.md, scaling.md]
  - Collect ratings: [tutorial.md, raters.md, agreement.md, vote-tables.md]
  - Publish: [releases.md, consent.md, report.md]
  - Extend the toolkit: [python.md, plugins.md, architecture.md, CONTRIBUTING.md]
  - "Reference: what you write": [commands.md, settings.md, source-keys.md, manifest-keys.md, gates.md, conditions.md]
  - "Reference: what is read and written":
      [known-corpora.md, files.md, rating-files.md, columns.md, transcripts.md, cues.md, ledger.md, results.md]
  - "Reference: methods and figures": [checks.md, metrics.md, statistics.md, measurements.md, performance.md]
  - glossary.md
  - CHANGELOG.md
