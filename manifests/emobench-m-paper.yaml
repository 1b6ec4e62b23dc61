# The paper's exact items and prompts. In params.yaml, set `benchmark: emobench-m-paper` and the source of that name.
# To ask a prompt of your own, give a task `prompt` and `authors_prompt: false`.
title: EmoBench-M
description: The thirteen scenarios of EmoBench-M as its authors released them, with their prompts.
citation: EmoBench-M, arXiv 2502.04424.
headline: levels
best_published: {model: Gemini-2.0-Flash, score: 0.623}

tasks:
  SOER:
    <<: &given {from: {emobench-m-paper: all}, select: given, splits: official, media: optional}
    title: emotion in song
    question: SOER
    labels: [neutral, calm, happy, sad, angry, fearful]
    scoring: {level: FER}
  SPER:
    <<: *given
    title: emotion in speech
    question: SPER
    labels: [neutral, calm, happy, sad, angry, fearful, surprised, disgust]
    scoring: {level: FER}
  OSA:
    <<: *given
    title: sentiment in opinions
    question: OSA
    labels: [negative, neutral, positive]
    scoring: {level: FER}
  EIA:
    <<: *given
    title: emotional intensity
    question: EIA
    labels: [negative, neutral, positive]
    scoring: {level: FER}
  SEA:
    <<: *given
    title: sentiment in stock commentary
    question: SEA
    labels: [strong negative, weak negative, neutral, weak positive, strong positive]
    scoring: {level: FER}
  FGDEA:
    <<: *given
    title: fine-grained emotion in dialogue
    question: FGDEA
    labels: [happy, sad, neutral, angry, worried, surprise]
    scoring: {level: CEU}
  PEA:
    <<: *given
    title: sentiment in presentations
    question: PEA
    labels: [negative, neutral, positive]
    scoring: {level: CEU}
  FCDEA:
    <<: *given
    title: sentiment in face-centred dialogue
    question: FCDEA
    labels: [negative, neutral, positive]
    scoring: {level: CEU}
  CEIA:
    <<: *given
    title: emotion and intent together
    kind: joint
    question: [emotion, intent]
    labels:
      emotion: [happy, surprise, sad, disgust, anger, fear, neutral]
      intent: [questioning, agreeing, acknowledging, encouraging, consoling, suggesting, wishing, neutral]
    scoring: {level: CEU}
  MPDER:
    <<: *given
    title: emotion in multi-party dialogue
    question: MPDER
    labels: [neutral, surprise, fear, sadness, joy, disgust, anger]
    scoring: {level: CEU}
  HU:
    <<: *given
    title: humour
    question: HU
    labels: ["true", "false"]
    scoring: {level: SCEA}
  SD:
    <<: *given
    title: sarcasm
    question: SD
    labels: ["true", "false"]
    scoring: {level: SCEA}
  LR:
    <<: *given
    title: why the audience laughed
    kind: text
    question: LR
    scoring: {level: SCEA}
