# Obtain:  Request it at the address below, and unpack the full release. A copy without video gives sound-only clips.
# Labels:  emotion (votes): neutral, happiness, excited, sadness, anger, frustration, surprise, fear, disgust, other. A
#          rater may tick several; each tick is then one vote, and counts towards `raters`. emotions has each rater's
#          ticks as one set. published_emotion is the corpus's own final label. valence, activation and dominance
#          (votes, 1 to 5) may have just two raters: lower agreement.min_raters to use them. The parts are `improvised`
#          and `scripted`. With `splits: {folds: official}`, each session is a fold.
# Defects: 2,507 turns have no majority. The scripts recur in every session, so their words cross any split. Blank
#          ratings and those outside 1 to 5 are skipped, and tags such as [LAUGHTER] are taken out of the text.
reader: iemocap
title: IEMOCAP
description: Ten actors in pairs play scripts and improvise, in 151 dialogues of 10,039 turns.
labelled_by: >-
  three outside raters for each turn's emotion, and fewer for its dimensions; the actors' ratings of themselves are
  left out
url: https://sail.usc.edu/iemocap/
citation: >-
  Busso, Bulut, Lee, Kazemzadeh, Mower, Kim, Chang, Lee and Narayanan. IEMOCAP: Interactive Emotional Dyadic Motion
  Capture Database. Language Resources and Evaluation 42, 2008.
license:
  name: iemocap-agreement
  share: ids
  terms: Given under an agreement that forbids passing it on.
language: en
group_by: speaker
questions:
  emotions: {level: multi}
  valence: &dimension {level: interval, scale: [1, 5]}
  activation: *dimension
  dominance: *dimension
public_ids: true
