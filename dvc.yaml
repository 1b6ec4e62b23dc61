# The pipeline. A stage runs when one of its `deps` has changed. Its code is curation/cli/stages/NAME.py.
# Settings reach a stage through its file in build/stamps/. `dvc push` carries no output marked `cache: false`.
stages:
  stamp:
    desc: Check the curator's files, and write what each stage reads of them
    cmd: mme-emotion stage stamp
    always_changed: true
    meta: {format: 2}
    params:
      - params.yaml:
    outs:
      # The other stamps are written here too. DVC would draw a line from this stage to every other for them.
      - build/stamps/ingest: {cache: false}

  ingest:
    foreach: ${sources}
    do:
      desc: Read one corpus
      cmd: mme-emotion stage ingest '${key}'
      deps:
        - build/stamps/ingest/${key}.json
      outs:
        - build/ingest/recordings/${key}.parquet: {cache: false}
        - build/ingest/spans/${key}.parquet: {cache: false}
        - build/ingest/votes/${key}.parquet: {cache: false}
        - build/ingest/labels/${key}.parquet: {cache: false}
        - build/ingest/problems/${key}.parquet: {cache: false}
        - build/ingest/refusals/${key}.parquet: {cache: false}

  agree:
    desc: Turn votes into labels, and measure agreement
    cmd: mme-emotion stage agree
    deps: [build/stamps/agree.json, build/ingest/votes, build/ingest/labels, build/ingest/spans]
    outs:
      - build/agree: {cache: false}

  segment:
    desc: Cut the clips, measure their levels, and find copies
    cmd: mme-emotion stage segment
    deps: [build/stamps/segment.json, build/ingest/recordings, build/ingest/spans, build/ingest/problems,
           build/ingest/refusals, build/agree/answers.parquet]
    outs: [build/segment]

  filter:
    desc: Apply the thresholds, the clip gates and the curator's decisions
    cmd: mme-emotion stage filter
    deps: [build/stamps/filter.json, build/ingest, build/agree, build/segment]
    outs: [build/filter]

  split:
    desc: Choose each task's items, and write the ledger
    cmd: mme-emotion stage split
    deps: [build/stamps/split.json, build/ingest/votes, build/agree/trials.parquet, build/segment, build/filter]
    outs: [build/split]

  transcribe:
    desc: Transcribe the chosen clips
    cmd: mme-emotion stage transcribe
    deps: [build/stamps/transcribe.json, build/segment, build/filter/verdicts.parquet, build/split/items.parquet]
    outs: [build/transcribe]

  cues:
    desc: Measure the chosen clips
    cmd: mme-emotion stage cues
    deps: [build/stamps/cues.json, build/segment, build/filter/verdicts.parquet, build/split/items.parquet,
           build/transcribe]
    outs: [build/cues]

  release:
    desc: Write the dataset
    cmd: mme-emotion stage release
    deps: [build/stamps/release.json, build/ingest/recordings, build/segment, build/filter, build/split,
           build/transcribe, build/cues]
    outs:
      - ${benchmark}: {cache: false, persist: true}

  audit:
    desc: Load and score the release as an outsider would, and look for its faults
    cmd: mme-emotion stage audit
    deps: [build/stamps/audit.json, "${benchmark}", build/ingest, build/agree, build/segment, build/filter,
           build/split, build/transcribe, build/cues]
    outs:
      - build/audit
      - quality/${benchmark}/audit.html: {cache: false}
      - quality/${benchmark}/ledger.csv: {cache: false, persist: true}
      - quality/${benchmark}/metrics.json
    metrics:
      - quality/${benchmark}/summary.json
    plots:
      - quality/${benchmark}/thresholds.csv: {x: min_agreement, y: clips, title: Clips that each threshold keeps}
      - quality/${benchmark}/labels.csv: {x: items, y: label, template: bar_horizontal, title: Items for each label}

  publish:
    desc: Stop on a failed audit, or else publish
    cmd: mme-emotion stage publish
    deps: [build/stamps/publish.json, "${benchmark}", "quality/${benchmark}/metrics.json", build/ingest/refusals,
           build/filter]
