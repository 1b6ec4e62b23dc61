# Every setting of a build. Paths are relative to this folder. After a change, run `dvc repro`.

benchmark: mme-emotion            # `NAME` builds manifests/NAME.yaml into the folder NAME/

sources:                          # each source's name in sources/, and the folder of your copy
  sample: sources/sample          # a made-up demonstration: remove it when you add a real corpus
  # crema-d: /data/CREMA-D
  # meld: /data/MELD.Raw
  # ravdess: /data/RAVDESS

plugins: []                       # your own Python files, such as `[my_lab.py]`

seed: 0                           # decides which clips fill a quota, and which groups go to which split
workers: 2                        # the number of processes. Each takes one core and up to 3 GB
measure: released                 # `all` also makes transcripts and cues for the clips that are left out

cache:
  folder: .cache                  # keeps the work on single clips. Deleting it costs only time

models:
  folder: null                    # a folder that is searched for models before any download

cluster:                          # a Ray cluster. It needs the `ray` extra, and `workers` counts all its processes
  address: null                   # `auto`, or the `host:port` of the cluster's head
  gpus_per_worker: 0              # for the speech models. 0.25 puts four workers on one GPU

shortlist:
  reserve: null                   # 0.3 cuts only each quota plus 30%. `null` cuts every clip

segment:
  max_height: 1080                # taller video is scaled down
  max_seconds: 180                # a longer clip goes to the ledger. At most 600
  uncut:                          # how footage is cut into clips
    min_pause: 0.4                # the seconds of silence that separate two clips
    min_seconds: 0.8              # the shortest clip
    max_seconds: 15               # the longest clip
    shots: true                   # also cuts at a change of shot. `false` saves time for a fixed camera

speech:
  model: openai/whisper-small     # any Whisper: `org/name[@revision]` on the Hub, or a folder. `null` turns it off
  aligners:                       # a wav2vec2 model for each language. Whisper times the words of the others
    en: facebook/wav2vec2-base-960h
  use_corpus_text: true           # `false` uses Whisper's text, even where the corpus has its own
  batch_size: 16                  # the clips that a worker transcribes at once. Lower it if memory runs out
  diarization: null               # a pyannote pipeline that tells speakers apart in footage: a folder, or a Hub name

cues:                             # `NAME: false` turns a cue off, and `NAME: {...}` gives its settings
  audio: true
  visual: true
  embedding: false                # or {model: openai/whisper-small}: any speech, image or text encoder
  description: false              # or {model: NAME, endpoint: URL, of: sound}: what a model hears, or sees
  faces: true                     # `false` needs no face model, and leaves the face cues null
  frames_per_second: 5            # how often faces are looked for
  min_speaker_clips: 5            # the clips that are needed to know a speaker's usual pitch and loudness

agreement:
  min_share: 0.6                  # the share of a clip's votes that its label needs. A tie never passes
  min_raters: 3                   # the raters that a clip needs
  without_votes: keep             # `keep` or `drop` a label that comes with no votes. Its agreement is unknown
  exclude_raters: []              # raters whose votes are ignored: `name`, or `source/name`
  reserve_raters: []              # raters whose votes make no label, and give the human score
  min_probability: 0.9            # for Dawid-Skene: the probability that the label needs
  max_spread: 0.2                 # for scales: the votes' mean distance from their centre, as a share of the scale
  label_share: 0.5                # for sets of labels: the share of the raters who must tick a label
  min_overlap: 0.5                # for sets of labels: the raters' mean Jaccard overlap with the resulting set

audit:
  media_megabytes: 25             # the room for clips that play inside audit.html

release:
  version: 0.1.0                  # three numbers. A published version never changes
  previous: null                  # a published version, such as 1.0.0, whose items and splits this one keeps
  publish_to: null                # a folder, or `hf://datasets/org/name`. The Hub's token comes from `HF_TOKEN`
  approve: null                   # for the Hub: the code that the build shows, in quotes. Without it, nothing is sent
  private: true                   # for the Hub: `false` makes the repository public
  gated: false                    # for the Hub: `false`, or else `auto` or `manual` to make readers ask for access
