# MME-Emotion's eight tasks, selected afresh from the sources that params.yaml enables.
# The benchmark is zero-shot, so every item is in `test`, which is the default.
# Each task keeps a constant answer within 3 points of chance. docs/repair.md has the other guessers.
title: MME-Emotion tasks, selected afresh
description: >-
  The eight tasks of MME-Emotion (arXiv 2508.09210), filled from source corpora.
  These are not the paper's items, so scores do not compare with the paper's.
headline: rec_s

tasks:
  ER-Lab:
    title: emotion, recorded in a studio
    question: emotion
    kind: single
    labels: [angry, disgusted, fearful, happy, neutral, sad]
    prompt: &emotion "Which emotion does the speaker express? Choose one of: {choices}."
    without_shortcuts: [constant]
    from:
      sample: {map: {surprised: null}}
      crema-d: {items: 300, origin: perceived}
      ravdess: {items: 200, map: {calm: neutral, surprised: null}}
      iemocap:
        items: 500
        labels: [angry, excited, fearful, frustrated, happy, neutral, other, sad, surprised]
        map: {anger: angry, disgust: null, fear: fearful, frustration: frustrated, happiness: happy, sadness: sad,
              surprise: surprised}

  ER-Wild:
    title: emotion, in the wild
    question: emotion
    kind: single
    labels: &seven [angry, disgusted, fearful, happy, neutral, sad, surprised]
    prompt: *emotion
    without_shortcuts: [constant]
    from:
      sample: all
      meld:
        items: 300
        map: {anger: angry, disgust: disgusted, fear: fearful, joy: happy, sadness: sad, surprise: surprised}
      caer: &short_names {items: 300, map: {anger: angry, disgust: disgusted, fear: fearful, surprise: surprised}}
      dfew: *short_names
      mc-eiu: *short_names
      mafw:
        items: 300
        labels: &eleven [angry, anxious, contemptuous, disappointed, disgusted, fearful, happy, helpless, neutral, sad,
                         surprised]
        map: &mafw {anger: angry, anxiety: anxious, contempt: contemptuous, disappointment: disappointed,
                    disgust: disgusted, fear: fearful, happiness: happy, helplessness: helpless, sadness: sad,
                    surprise: surprised}
      e3:
        items: 300
        labels: [angry, disgusted, fearful, happy, sad, sarcastic, shy, surprised]
        map: {scared: fearful}

  Noise-ER:
    title: emotion, under noise and blur
    question: emotion
    kind: single
    labels: *seven
    prompt: *emotion
    without_shortcuts: [constant]
    from:
      sample: {items: 14, variant: {noise_snr_db: 5, blur: 1}}
      mer2024:  # the paper takes the challenge's own noisy clips; here the noise is added to the labelled ones
        items: 500
        labels: [angry, happy, neutral, sad, surprised, worried]
        map: {surprise: surprised}
        variant: {noise_snr_db: 5, blur: 1}

  FG-ER:
    title: fine-grained emotions
    question: fine_emotions
    kind: multi
    labels: [affection, anger, annoyance, anticipation, aversion, confidence, disapproval, disconnection,
             disquietment, doubt/confusion, embarrassment, engagement, esteem, excitement, fatigue, fear, happiness,
             pain, peace, pleasure, sadness, sensitivity, suffering, surprise, sympathy, yearning]
    prompt: &emotions "Which emotions does the person show? Choose all that apply from: {choices}."
    without_shortcuts: [constant]
    from:
      sample: all
      bold: 500

  ML-ER:
    title: several emotions at once
    question: emotions
    kind: multi
    labels: *seven
    prompt: *emotions
    without_shortcuts: [constant]
    from:
      sample: all
      mafw: {items: 300, labels: *eleven, map: *mafw}
      cmu-mosei:
        items: 300
        question: compound_emotions  # two or more, as in all of the paper's items
        map: {anger: angry, disgust: disgusted, fear: fearful, surprise: surprised}
        labels: [angry, disgusted, fearful, happy, sad, surprised]

  SA:
    title: sentiment
    question: sentiment
    kind: single
    labels: [negative, neutral, positive]
    prompt: "The speaker says: \"{text}\"\nWhat sentiment do they convey? Choose one of: {choices}."
    without_shortcuts: [constant]
    from:
      sample: all
      meld: 400
      cmu-mosi: 400
      cmu-mosei: 400
      ch-sims-v2: 400

  FG-SA:
    title: fine-grained sentiment
    question: fine_sentiment
    kind: single
    labels: [very strong negative, strong negative, negative, weak negative, neutral,
             weak positive, positive, strong positive, very strong positive]
    prompt: "What sentiment does the speaker convey, and how strongly? Choose one of: {choices}."
    without_shortcuts: [constant]
    from:
      sample:
        labels: [strong negative, weak negative, neutral, weak positive, strong positive]
      cmu-mosi: 500

  IR:
    title: intent
    question: intent
    kind: single
    labels: [acknowledging, agreeing, consoling, encouraging, neutral, questioning, suggesting, wishing]
    prompt: "What is the speaker's intent in saying this? Choose one of: {choices}."
    without_shortcuts: [constant]
    from:
      sample: all
      mc-eiu: {items: 500, map: {sympathizing: null}}
      mintrec:  # not in the paper
        items: 300
        labels: [advise, agree, apologise, arrange, ask for help, care, comfort, complain, criticize, flaunt, greet,
                 inform, introduce, joke, leave, oppose, praise, prevent, taunt, thank]
