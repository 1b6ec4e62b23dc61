# Obtain:  Accept the agreement at the address below. Unpack train, test1, test2 and test3, with their label files.
# Labels:  emotion: neutral, angry, happy, sad, worried, surprise. valence is a number; test3 has none. Each folder is a
#          part.
# Defects: The clips are a mix of .avi and .mp4. test2 has noise added. There are no transcripts or speakers.
reader: table
table: [train-label, test1-label, test2-label, test3-label]
columns: {id: name, emotion: discrete, corpus: "{table}", split: "{table}"}
values:
  corpus: {train-label: train, test1-label: test1, test2-label: test2, test3-label: test3}
  split: {train-label: train, test1-label: test, test2-label: test, test3-label: test}
  valence: {-10: null}
questions: {valence: {}}
origin: perceived
title: MER2023
description: Clips from Mandarin films and series, each with one emotion, from the MER 2023 challenge.
labelled_by: the challenge's annotators; their single votes are not published
url: https://huggingface.co/datasets/MERChallenge/MER2023
citation: >-
  Lian, Sun, Sun, Chen, Xu, Wang, Xu, He, Li, Zhao and others. MER 2023: Multi-label Learning, Modality Robustness,
  and Semi-Supervised Learning. ACM Multimedia 2023.
license:
  name: mer-agreement
  share: ids
  terms: Its agreement forbids editing or uploading the samples.
language: zh
public_ids: true
