# Numbers in place of labels: CMU-MOSI's sentiment scores, and MUStARD++'s valence and arousal.
# Each scale is in its source's file. A clip without media is kept, so the annotation files alone give a benchmark of words.
title: Affect scales
description: Sentiment, valence and arousal as numbers on a scale, scored by their concordance with the corpus's ratings.
tasks:
  sentiment:
    title: Sentiment score
    kind: regression
    question: score
    prompt: >-
      How negative or positive is the opinion in this clip? Use a scale from {choices}, from strongly negative to
      strongly positive. Answer with one number.
    media: optional
    select: given     # all 2,199 clips, so that results compare with the papers'
    splits: official
    from: {cmu-mosi: all}
  valence:
    title: Valence
    kind: regression
    question: valence
    prompt: >-
      How unpleasant or pleasant is what the speaker feels? Use a scale from {choices}, from very unpleasant to very
      pleasant. Answer with one number.
    media: optional
    from: {mustard-pp: all}
  arousal:
    title: Arousal
    kind: regression
    question: arousal
    prompt: >-
      How calm or stirred up is the speaker? Use a scale from {choices}, from very calm to very stirred up. Answer with
      one number.
    media: optional
    from: {mustard-pp: all}
