# What a clip and a release must pass. Each comment says when the gate trips.

clip:                                             # action: drop, warn or off
  too_short: {action: drop, limit: 0.5}           # the clip is shorter than the limit, in seconds
  too_long: {action: drop, limit: 60}             # the clip is longer than the limit, in seconds
  silent: {action: drop, limit: -60}              # the peak is under the limit, in dBFS. A clip with no sound track passes
  clipped: {action: warn, limit: 0.01}            # more than this share of the samples is at full scale
  black: {action: drop, limit: 0.9}               # more than this share of the frames is black
  frozen: {action: warn, limit: 0.95}             # more than this share of the frames repeats the frame before
  duplicate: {action: drop}                       # the clip is an exact or near copy. Each task keeps one copy
  # noisy: {where: "snr_db > 10", action: drop}   # a gate of your own; see docs/repair.md
  # The next two use a model's output. If they drop, another machine may build another fingerprint.
  no_face: {action: warn, limit: 0.1}             # less than this share of the frames has a face
  transcript_mismatch: {action: warn, limit: 0.4} # the corpus's text matches the sound by less than the limit

release:                                          # action: fail, warn or off. A failure stops `publish`. From `fail_at`, a warning fails
  accounting: {action: fail}                      # a row or a file is neither in the release nor in the ledger
  leakage: {action: fail}                         # a group or a duplicate is in two splits (also across tasks) or two folds
  official_leakage: {action: warn, fail_at: 0.3}  # a group or a duplicate is in two official splits. `fail_at` is a split's share of duplicates
  overlap: {action: warn}                         # splits share a speaker, a dialogue, an episode or a file
  unknown_speakers: {action: warn}                # a source that is split, or footage, does not say who speaks
  duplicates: {action: warn}                      # a task holds a clip twice
  conflicting_duplicates: {action: warn}          # copies of a clip have different labels
  answer_in_prompt: {action: fail, limit: 0.2, fail_at: 0.9} # prompts or transcripts name the answer. Under this share, it only warns
  answer_in_evidence: {action: warn, limit: 0.2}  # cues or `extra` name the label in more than this share of the items
  # In the next four, `fail_at` is how much of the way from chance to a perfect score a blind guesser goes.
  constant_answer: {action: warn, max_lead: 0.1, fail_at: 0.9} # a constant answer leads chance by more, or reaches `best_published`
  text_shortcut: {action: warn, limit: 0.15, fail_at: 0.9} # a model of the words leads the constant answer, or chance, by the limit
  metadata_shortcut: {action: warn, limit: 0.15, fail_at: 0.9} # a model of source, speaker and duration leads in that way
  choice_shortcut: {action: warn, limit: 0.1, fail_at: 0.9} # the length, wording or place of a choice leads chance by the limit
  words_suffice: {action: warn}                   # in the results of `stress`, words alone answer a task that has media
  broken_items: {action: warn}                    # an answer is not among its choices, or a choice is given twice
  partly_rated: {action: warn}                    # raters' votes made only some of a source's labels
  low_agreement: {action: warn, limit: 0.4}       # Krippendorff's alpha before the filter is under the limit
  doubtful_raters: {action: warn}                 # a rater is biased, is far from the others, or has too few answers
  inconsistent_raters: {action: warn, limit: 0.6} # a rater matches less than this share of the repeats or known labels
  small_panel: {action: warn}                     # the human score rests on fewer than seven raters a clip
  few_items: {action: warn, limit: 30}            # a split or a fold has fewer items than the limit
  imbalance: {action: warn, limit: 10}            # a split lacks a class, or its commonest over its rarest passes the limit
  doubtful_transcripts: {action: warn, limit: 0.05} # more than this share of a source's transcripts could not be trusted
  lost_links: {action: warn, limit: 0}            # more than this share of a source's links, or of a class's, has no video
  consent: {action: warn}                         # clips were left out because their consent is no, blank or mixed
  still_published: {action: warn}                 # a published version holds a clip that you have since dropped
  withdrawn_named: {action: warn}                 # another item's text or id holds a dropped speaker's name
  unmatched_decisions: {action: warn}             # a decision matches no clip or question
