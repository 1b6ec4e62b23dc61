# Every setting of a build. Paths are relative to this folder. After a change, run `dvc repro`.

benchmark: mme-emotion            # manifests/mme-emotion.yaml builds the folder mme-emotion/

sources:                          # a name in sources/, and where your copy is
  sample: sources/sample          # a made-up demonstration: remove it when you add a real corpus
  # crema-d: /data/CREMA-D
  # meld: /data/MELD.Raw
  # ravdess: /data/RAVDESS

plugins: []                       # your own Python files, such as [my_lab.py]; see docs/plugins.md

seed: 0                           # decides which clips fill a quota, and which groups go to which split
workers: 2                        # processes, each with one core and up to 2 GB; the release does not depend on it

cache:
  folder: .cache                  # work on single clips; deleting it costs only time

models:
  folder: null                    # looked in before anything is downloaded

cluster:                          # needs the `ray` extra; `workers` then counts the whole cluster's
  address: null                   # auto, or a Ray head's host:port
  gpus_per_worker: 0              # for the speech models; 0.25 puts four workers on one GPU

shortlist:
  reserve: null                   # 0.3 processes only each quota plus 30%; null processes every clip

segment:
  max_height: 1080                # taller video is scaled down
  max_seconds: 180                # a longer clip goes to the ledger uncut; at most 600
  uncut:                          # finding clips in uncut footage
    min_pause: 0.4                # seconds of silence that part two clips
    min_seconds: 0.8
    max_seconds: 15
    shots: true                   # also cut where the picture does; false spares decoding a fixed camera's hours

speech:
  model: openai/whisper-small     # any Whisper: org/name[@revision] on the Hub, or a folder; null transcribes nothing
  aligners:                       # a wav2vec2 model for each language; other languages get coarse word times
    en: facebook/wav2vec2-base-960h
  use_corpus_text: true           # false ships the recogniser's text even where the corpus has its own
  diarization: null               # tells speakers apart in uncut footage: a folder, or (gated on the Hub, with your
                                  # token in HF_TOKEN) pyannote/speaker-diarization-community-1

cues:
  audio: true                     # false turns a cue off; a plug-in's too, by its name
  visual: true
  embedding: false                # or {model: openai/whisper-small}: any speech, image or text encoder
  description: false              # or {model: NAME, endpoint: URL, of: sound}: what a model hears, or sees
  faces: true                     # false needs no face model, and leaves the face cues null
  frames_per_second: 5            # how often faces are looked for
  min_speaker_clips: 5            # fewer give no "usual" pitch or loudness for a speaker

agreement:
  min_share: 0.6                  # of a clip's votes that its label must have; a tie never passes
  min_raters: 3
  without_votes: keep             # or drop: labels that come with no votes, whose agreement is unknown
  exclude_raters: []              # names, or source/name: their votes are ignored
  reserve_raters: []              # kept out of the labels, to give the human score
  min_probability: 0.9            # Dawid-Skene: the model's probability of the label
  max_spread: 0.2                 # scales: the votes' mean distance from their centre, as a share of the scale
  label_share: 0.5                # multi-label: of the raters who must tick a label for it to count
  min_overlap: 0.5                # multi-label: the raters' mean Jaccard overlap with the resulting set

audit:
  media_megabytes: 25             # of clips that play inside audit.html

release:
  version: 0.1.0
  previous: null                  # a published version, such as 1.0.0, whose items and splits this one keeps
  publish_to: null                # a folder, or hf://datasets/org/name
  # For the Hub. The token comes from HF_TOKEN.
  approve: null                   # the code that the listing shows, in quotes; without it nothing is sent
  private: true
  gated: false                    # or auto, or manual: readers must ask for access
