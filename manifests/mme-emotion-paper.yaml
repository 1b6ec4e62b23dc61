# The paper's exact 6,500 items. In params.yaml, set `benchmark: mme-emotion-paper` and the source of that name.
title: MME-Emotion
description: >-
  The items of MME-Emotion as its authors released them. Their download holds no question text, so the prompts are
  ours. Each item offers the labels of the corpus that it comes from.
citation: MME-Emotion, arXiv 2508.09210.
headline: rec_s
best_published: {model: Gemini-2.5-Pro, score: 0.393}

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
