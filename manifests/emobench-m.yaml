# EmoBench-M's thirteen scenarios, selected afresh from the sources that params.yaml enables.
title: EmoBench-M scenarios, selected afresh
description: >-
  The scenarios of EmoBench-M (arXiv 2502.04424), filled from source corpora. These are not the paper's items or
  prompts, so scores do not compare with the paper's.
headline: levels

tasks:
  SOER:
    title: emotion in song
    question: emotion
    labels: [neutral, calm, happy, sad, angry, fearful]
    prompt: &emotion "Which emotion does the person express? Choose one of: {choices}."
    without_shortcuts: [constant]
    from:
      ravdess: {items: 500, corpus: ravdess-song, map: {disgusted: null, surprised: null}}
    scoring: {level: FER}
  SPER:
    title: emotion in speech
    question: emotion
    labels: [neutral, calm, happy, sad, angry, fearful, surprised, disgust]
    prompt: *emotion
    without_shortcuts: [constant]
    from:
      ravdess: {items: 500, corpus: ravdess-speech, map: {disgusted: disgust}}
      sample: {map: {disgusted: disgust}}
    scoring: {level: FER}
  OSA:
    title: sentiment in opinions
    question: sentiment
    labels: [negative, neutral, positive]
    prompt: &sentiment "What sentiment does the speaker convey? Choose one of: {choices}."
    without_shortcuts: [constant]
    from:
      cmu-mosi: 500
      sample: all
    scoring: {level: FER}
  EIA:
    title: emotional intensity
    question: sentiment
    labels: [negative, neutral, positive]
    prompt: *sentiment
    without_shortcuts: [constant]
    from:
      cmu-mosei: 500
    scoring: {level: FER}
  SEA:
    title: sentiment in stock commentary
    question: fine_sentiment
    labels: [strong negative, weak negative, neutral, weak positive, strong positive]
    prompt: *sentiment
    without_shortcuts: [constant]
    from:
      fmsa-sc: 250
      sample: all
    scoring: {level: FER}
  FGDEA:
    title: fine-grained emotion in dialogue
    question: emotion
    labels: [happy, sad, neutral, angry, worried, surprise]
    prompt: *emotion
    without_shortcuts: [constant]
    from:
      mer2023: 411
    scoring: {level: CEU}
  PEA:
    title: sentiment in presentations
    question: sentiment
    labels: [negative, neutral, positive]
    prompt: *sentiment
    without_shortcuts: [constant]
    from:
      ch-sims-v2: 500
    scoring: {level: CEU}
  FCDEA:
    title: sentiment in face-centred dialogue
    question: sentiment
    labels: [negative, neutral, positive]
    prompt: *sentiment
    without_shortcuts: [constant]
    from:
      ch-sims: 457
    scoring: {level: CEU}
  CEIA:
    title: emotion and intent together
    kind: joint
    question: [emotion, intent]
    labels:
      emotion: [happy, surprise, sad, disgust, anger, fear, neutral]
      intent: [questioning, agreeing, acknowledging, encouraging, consoling, suggesting, wishing, neutral]
    prompt: "Give the speaker's emotion and intent, one line for each. Choose from:\n{choices}"
    without_shortcuts: [constant]
    from:
      mc-eiu: {items: 500, map: {sympathizing: null}}
      sample: {map: {angry: anger, disgusted: disgust, fearful: fear, surprised: surprise}}
    scoring: {level: CEU}
  MPDER:
    title: emotion in multi-party dialogue
    question: emotion
    labels: [neutral, surprise, fear, sadness, joy, disgust, anger]
    prompt: "Earlier:\n{context}\nThe speaker now says: \"{text}\"\nWhich emotion do they express? Choose one of: {choices}."
    without_shortcuts: [constant]
    from:
      meld: 500
    scoring: {level: CEU}
  HU:
    title: humour
    question: humour
    labels: ["true", "false"]
    prompt: "Is the last line a punchline? Answer true or false."
    without_shortcuts: [constant]
    from:
      ur-funny: 448
    scoring: {level: SCEA}
  SD:
    title: sarcasm
    question: sarcasm
    labels: ["true", "false"]
    prompt: "Is the speaker being sarcastic? Answer true or false."
    without_shortcuts: [constant, metadata]  # some characters are nearly always sarcastic
    from:
      mustard: 500
      mustard-pp: {corpus: sv}  # not in the paper: the one show that MUStARD lacks
    scoring: {level: SCEA}
  LR:
    title: why the audience laughed
    kind: text
    question: laughter_reason
    prompt: "Why does the audience laugh? Answer in at most 40 words, beginning \"The audience laughed because\"."
    from:
      smile: 80
    scoring: {level: SCEA}
