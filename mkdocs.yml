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
  - Audit a benchmark: [audit.md]
  - Build a benchmark: [build.md, corpora.md, links.md, footage.md, benchmarks.md, splits.md, clips.md, generate.md]
  - Repair it: [repair.md, browse.md]
  - Collect ratings: [tutorial.md, raters.md, agreement.md, vote-tables.md]
  - Publish: [releases.md, report.md]
  - Evaluate a model: [running.md, evaluation.md, stress.md, judging.md, baseline.md, leaderboard.md, replies.md]
  - Extend the toolkit: [python.md, plugins.md, architecture.md, CONTRIBUTING.md]
  - Reference:
      - glossary.md
      - commands.md
      - settings.md
      - source-keys.md
      - manifest-keys.md
      - gates.md
      - columns.md
      - files.md
      - performance.md
      - measurements.md
      - CHANGELOG.md
