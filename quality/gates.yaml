# What a clip and a release must pass. docs/audit.md explains each gate.

clip:                                            # action: drop, warn or off
  too_short: {action: drop, limit: 0.5}          # seconds
  too_long: {action: drop, limit: 60}
  silent: {action: drop, limit: -60}             # the peak, in dBFS; a clip with no sound track is not silent
  clipped: {action: warn, limit: 0.01}           # share of the samples at full scale
  black: {action: drop, limit: 0.9}              # share of the frames
  frozen: {action: warn, limit: 0.95}
  duplicate: {action: drop}                      # the first by name is kept
  # These rest on a model's output. If they drop, another machine may build another fingerprint.
  no_face: {action: warn, limit: 0.1}            # share of the frames with a face
  transcript_mismatch: {action: warn, limit: 0.4}

release:                                         # action: fail, warn or off. A failure stops `publish`.
  leakage: {action: fail}
  low_agreement: {action: warn, limit: 0.4}      # Krippendorff's alpha before the filter
  few_items: {action: warn, limit: 30}           # in a task's split
  imbalance: {action: warn, limit: 10}           # a task's commonest label over its rarest
