# Obtain:  Clone the repository below. It has a folder for each emotion.
# Labels:  emotion: angry, happy, neutral, sad.
# Defects: Most speakers show one emotion, so the speaker gives the label away. There are no transcripts.
reader: pattern
pattern: '(?P<emotion>Angry|Happy|Neutral|Sad)/(?P<speaker>S(?P<sex>[MF])\d+)_.*'
values: {emotion: {Angry: angry, Happy: happy, Neutral: neutral, Sad: sad}}
origin: perceived
title: URDU
description: 400 clips from Urdu talk shows, each with one of four emotions.
labelled_by: the corpus's makers
url: https://github.com/siddiquelatif/URDU-Dataset
citation: "Latif et al. Cross Lingual Speech Emotion Recognition: Urdu vs. Western Languages. arXiv 1812.10411."
license:
  name: unknown
  share: ids
  terms: Its README allows use only for research. The sound remains its owners' copyright.
language: ur
group_by: speaker
public_ids: true
