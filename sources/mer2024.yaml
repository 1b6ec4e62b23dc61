# Obtain:  Accept the agreement at the address below. Unpack video-labeled, label-disdim.csv and
#          label-transcription.csv.
# Labels:  emotion as in MER2023, and valence where the table has it.
# Defects: Its 5,030 labelled clips appear to be MER2023's. The organisers' .npz files call every unlabelled clip
#          neutral, and are not read.
reader: table
table: label-disdim
join: label-transcription
columns: {id: name, emotion: discrete, text: chinese}
values: {valence: {-10: null}}
questions: {valence: {}}
origin: perceived
title: MER2024
description: Clips from Mandarin films and series, each with one emotion, from the MER 2024 challenge.
labelled_by: the challenge's annotators; their single votes are not published
url: https://huggingface.co/datasets/MERChallenge/MER2024
citation: >-
  Lian, Sun, Sun, Wen, Zhang, Chen, Gu, Zhao, Ma, Chen and others. MER 2024: Semi-Supervised Learning, Noise
  Robustness, and Open-Vocabulary Multimodal Emotion Recognition. MRAC 2024.
license:
  name: mer-agreement
  share: ids
  terms: Its agreement forbids editing or uploading the samples.
language: zh
public_ids: true
