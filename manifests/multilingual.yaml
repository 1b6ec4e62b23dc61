# Four emotions in four languages. See docs/multilingual.md.
title: Emotional speech in four languages
description: English, Polish, Urdu and Amharic speech, to test whether a model's sense of emotion carries across corpora.

tasks:
  pooled: &task
    title: All corpora together, tested on unseen speakers
    question: emotion
    labels: [angry, happy, neutral, sad]
    from:
      crema-d: {origin: acted, map: {disgusted: null, fearful: null}}
      nemo: {map: {anger: angry, happiness: happy, sadness: sad, fear: null, surprised: null}}
      urdu: all
      ased: {map: {fearful: null}}
    splits: {folds: 5}
    stratify: true
    scoring: {main_metric: uar}
  unseen-corpus:
    <<: *task
    title: Each corpus in turn, after training on the others
    splits: {folds: corpus}
    stratify: false
