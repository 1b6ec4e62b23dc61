# The paper's own items, without those that let a blind guesser score well. docs/repair.md goes through it.
# In params.yaml, set `benchmark: mme-emotion-repaired` and the source `mme-emotion-paper`.
title: MME-Emotion, repaired
description: >-
  A subset of MME-Emotion's items on which a constant answer is near chance, even one for each corpus or dialogue. Sets
  of labels are scored by F1, where the paper's recall rewards naming every label. The audio clues, most of which name
  the label, are left out. Scores do not compare with the paper's.
citation: MME-Emotion, arXiv 2508.09210.

tasks:
  ER-Lab: &given
    title: emotion, recorded in a studio
    question: ER-Lab
    prompt: >-
      Which emotion does the person in this clip express? Reason from what you see and hear, then end with
      "Answer:" and one of: {choices}.
    from: {mme-emotion-paper: all}
    select: given
    splits: official
    media: optional
    without_shortcuts: [constant, metadata]  # SA's four corpora differ in their commonest answer
    max_lead: 0.03
    drop_extra: [audio_clue]
  ER-Wild:
    <<: *given
    title: emotion, in the wild
    question: ER-Wild
  Noise-ER:
    <<: *given
    title: emotion, under noise and blur
    question: Noise-ER
  FG-ER: &several
    <<: *given
    title: fine-grained emotions
    question: FG-ER
    kind: multi
    scoring: {main_metric: f1}
    prompt: >-
      Which emotions does the person in this clip show? Reason from what you see and hear, then end with
      "Answer:" and all that apply from: {choices}.
  ML-ER:
    <<: *several
    title: several emotions at once
    question: ML-ER
  SA: &sentiment
    <<: *given
    title: sentiment
    question: SA
    prompt: >-
      What sentiment does the person in this clip convey? Reason from what you see and hear, then end with
      "Answer:" and one of: {choices}.
  FG-SA:
    <<: *sentiment
    title: fine-grained sentiment
    question: FG-SA
  IR:
    <<: *given
    title: intent
    question: IR
    prompt: >-
      What is the speaker's intent in this clip? Reason from what you see and hear, then end with
      "Answer:" and one of: {choices}.
