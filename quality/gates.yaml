# What a clip and a release must pass. docs/audit.md explains each gate.

clip:                                            # action: drop, warn or off
  too_short: {action: drop, limit: 0.5}          # seconds
  too_long: {action: drop, limit: 60}
  silent: {action: drop, limit: -60}             # the peak, in dBFS; a clip with no sound track is not silent
  clipped: {action: warn, limit: 0.01}           # share of the samples at full scale
  black: {action: drop, limit: 0.9}              # share of the frames
  frozen: {action: warn, limit: 0.95}
  duplicate: {action: drop}                      # exact or near; in each task the longest copy stays
  # noisy: {where: "snr_db > 10", action: drop}  # a gate of your own; see docs/repair.md
  # These rest on a model's output. If they drop, another machine may build another fingerprint.
  no_face: {action: warn, limit: 0.1}            # share of the frames with a face
  transcript_mismatch: {action: warn, limit: 0.4}

release:                                         # action: fail, warn or off. A failure stops `publish`.
  accounting: {action: fail}                     # every row and file is in the release or in the ledger
  leakage: {action: fail}                        # a group or a duplicate on both sides of a split that we made
  official_leakage: {action: warn}               # the same, in a corpus's official split
  overlap: {action: warn}                        # speakers, dialogues, episodes or files shared between splits
  unknown_speakers: {action: warn}               # in uncut footage, so that the recording is the unit for splits
  duplicates: {action: warn}                     # copies of one clip within a task
  conflicting_duplicates: {action: warn}         # copies with different labels
  answer_in_prompt: {action: fail, limit: 0.2}   # share of a task's prompts; fewer only warn
  answer_in_evidence: {action: warn, limit: 0.2} # share of the items whose clues or other notes name the label
  constant_answer: {action: warn, max_lead: 0.1} # over chance; beating the best published model also trips this
  text_shortcut: {action: warn, limit: 0.15}     # over the constant answer, or over chance with classes weighed alike
  metadata_shortcut: {action: warn, limit: 0.15}
  choice_shortcut: {action: warn, limit: 0.1}    # over chance, where choices or their order differ by item
  broken_items: {action: warn}                   # an answer that is not among the choices, or a choice given twice
  low_agreement: {action: warn, limit: 0.4}      # Krippendorff's alpha before the filter
  doubtful_raters: {action: warn}
  inconsistent_raters: {action: warn, limit: 0.6} # share of their repeats, or of known labels, that a rater matches
  small_panel: {action: warn}                    # the human score rests on fewer than seven raters a clip
  few_items: {action: warn, limit: 30}           # in a task's split or fold
  imbalance: {action: warn, limit: 10}           # a split's commonest label over its rarest; a missing class trips it too
  lost_links: {action: warn, limit: 0}           # share of a source's rows, or of a class, whose video was not fetched
  still_published: {action: warn}                # a published version holds a clip that you have since dropped
  withdrawn_named: {action: warn}                # other people's words, or an id, hold a withdrawn speaker's name
  unmatched_decisions: {action: warn}
