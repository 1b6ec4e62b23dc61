# Obtain:  Ask for access at the address below. Unpack video, and keep the .csv files beside it.
# Labels:  emotion: the speaker's own, from track 1. open_emotions: the free words of Human-OV, from track 2. The labels
#          that models made are the source mer-caption-plus.
# Defects: Only the training tables are read, so there is no official split. Track 3's preferences are not read.
reader: table
table: [track1_train, track2_train_human]
join: subtitle_chieng
columns: {id: name, emotion: discrete, open_emotions: openset, text: chinese}
questions:
  open_emotions: {level: open}
origin: perceived
title: MER2026
description: Clips from Mandarin films and series, with one emotion or with free words, from the MER 2026 challenge.
labelled_by: the challenge's annotators; their single votes are not published
url: https://huggingface.co/datasets/MERChallenge/MER2026
citation: "MER 2026: From Discriminative Emotion Recognition to Generative Emotion Understanding."
license:
  name: mer-agreement
  share: ids
  terms: The download is gated. The agreements of the earlier challenges forbid editing or uploading the samples.
language: zh
public_ids: true
