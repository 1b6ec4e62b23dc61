# The pipeline. Settings reach a stage through its stamp: `stamp` always runs, checks params.yaml, the sources,
# the manifest and quality/, and writes down what each stage depends on. See build/stamps/ for why a stage ran.
stages:
  stamp:
    cmd: mme-emotion stage stamp
    always_changed: true
    outs:
      - build/stamps: {cache: false}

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
    deps: [build/stamps/agree.json, build/gather/votes.parquet, build/gather/labels.parquet]
    outs: [build/agree]

  shortlist:
    cmd: mme-emotion stage shortlist
    deps: [build/stamps/shortlist.json, build/gather, build/agree]
    outs: [build/shortlist]

  segment:
    cmd: mme-emotion stage segment
    deps: [build/stamps/segment.json, build/gather/recordings.parquet, build/gather/spans.parquet, build/shortlist]
    outs: [build/segment]

  transcribe:
    cmd: mme-emotion stage transcribe
    deps: [build/stamps/transcribe.json, build/segment/clips.parquet]
    outs: [build/transcribe]

  cues:
    cmd: mme-emotion stage cues
    deps: [build/stamps/cues.json, build/segment/clips.parquet, build/transcribe/transcripts.parquet]
    outs: [build/cues]

  match:
    cmd: mme-emotion stage match
    deps: [build/stamps/match.json, build/segment/clips.parquet]
    outs: [build/match]

  filter:
    cmd: mme-emotion stage filter
    deps: [build/stamps/filter.json, build/gather, build/agree, build/shortlist, build/segment, build/transcribe,
           build/cues, build/match]
    outs: [build/filter]

  split:
    cmd: mme-emotion stage split
    deps: [build/stamps/split.json, build/gather/votes.parquet, build/segment/clips.parquet, build/filter]
    outs: [build/split]

  release:
    cmd: mme-emotion stage release
    deps: [build/stamps/release.json, build/segment, build/transcribe, build/cues, build/filter, build/split]
    outs:
      # Not cached, so that media are not stored again at each rebuild and `dvc push` carries no footage.
      - ${benchmark}: {cache: false, persist: true}

  check:
    cmd: mme-emotion stage check
    deps: [build/stamps/check.json, "${benchmark}"]
    outs: [build/check]

  audit:
    cmd: mme-emotion stage audit
    deps: [build/stamps/audit.json, "${benchmark}", build/gather, build/segment, build/transcribe, build/cues,
           build/filter, build/split, build/check]
    outs:
      # Not cached either: it holds clips.
      - quality/${benchmark}/audit.html: {cache: false}
      - quality/${benchmark}/ledger.csv
    metrics:
      - quality/${benchmark}/metrics.json
    plots:
      - quality/${benchmark}/thresholds.csv: {x: min_agreement, y: clips, title: Clips that each threshold keeps}
      - quality/${benchmark}/labels.csv: {x: items, y: label, template: bar_horizontal, title: Items for each label}

  publish:
    cmd: mme-emotion stage publish
    deps: [build/stamps/publish.json, "${benchmark}", "quality/${benchmark}/metrics.json"]
