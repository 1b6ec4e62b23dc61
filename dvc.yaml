# The pipeline. `stamp` always runs: it checks params.yaml, the sources, the manifest and quality/, and writes each
# stage's settings to build/stamps/. A stage runs when its stamp or the stage before it has changed.
stages:
  stamp:
    cmd: mme-emotion stage stamp
    always_changed: true
    params:
      - params.yaml:
    outs:
      # The other stamps are written here too. DVC would draw a line from this stage to every other for them.
      - build/stamps/ingest: {cache: false}

  ingest:
    foreach: ${sources}
    do:
      cmd: mme-emotion stage ingest '${key}'
      deps: ["build/stamps/ingest/${key}.json"]
      outs: ["build/ingest/${key}"]

  gather:
    cmd: mme-emotion stage gather
    deps: [build/stamps/gather.json, build/ingest]
    outs: [build/gather]

  agree:
    cmd: mme-emotion stage agree
    deps: [build/stamps/agree.json, build/gather]
    outs: [build/agree]

  shortlist:
    cmd: mme-emotion stage shortlist
    deps: [build/stamps/shortlist.json, build/agree]
    outs: [build/shortlist]

  segment:
    cmd: mme-emotion stage segment
    deps: [build/stamps/segment.json, build/shortlist]
    outs: [build/segment]

  transcribe:
    cmd: mme-emotion stage transcribe
    deps: [build/stamps/transcribe.json, build/segment]
    outs: [build/transcribe]

  cues:
    cmd: mme-emotion stage cues
    deps: [build/stamps/cues.json, build/transcribe]
    outs: [build/cues]

  match:
    cmd: mme-emotion stage match
    deps: [build/stamps/match.json, build/cues]
    outs: [build/match]

  filter:
    cmd: mme-emotion stage filter
    deps: [build/stamps/filter.json, build/agree, build/match]
    outs: [build/filter]

  split:
    cmd: mme-emotion stage split
    deps: [build/stamps/split.json, build/filter]
    outs: [build/split]

  release:
    cmd: mme-emotion stage release
    deps: [build/stamps/release.json, build/split]
    outs:
      # Not cached, so that media are not stored again at each rebuild and `dvc push` carries no footage.
      - ${benchmark}: {cache: false, persist: true}

  check:
    cmd: mme-emotion stage check
    deps: [build/stamps/check.json, "${benchmark}"]
    outs: [build/check]

  audit:
    cmd: mme-emotion stage audit
    deps: [build/stamps/audit.json, build/split, "${benchmark}", build/check]
    outs:
      # Not cached either: it holds clips.
      - quality/${benchmark}/audit.html: {cache: false}
      - quality/${benchmark}/ledger.csv
      - quality/${benchmark}/metrics.json
    metrics:
      - quality/${benchmark}/summary.json
    plots:
      - quality/${benchmark}/thresholds.csv: {x: min_agreement, y: clips, title: Clips that each threshold keeps}
      - quality/${benchmark}/labels.csv: {x: items, y: label, template: bar_horizontal, title: Items for each label}

  publish:
    cmd: mme-emotion stage publish
    deps: [build/stamps/publish.json, "${benchmark}", "quality/${benchmark}/metrics.json"]
