# Obtain:  Ask for access at the address below. Unpack video, and keep the .csv files beside it.
# Labels:  emotion as in MER2023, and valence where the table has it. open_emotions: OV-MERD's free words. description:
#          OV-MERD's account of the clues. The labels that models made are the source mer-caption-plus.
# Defects: Only the training tables are read, so there is no official split. There are no speakers.
reader: table
table: [track1_train_disdim, track2_train_ovmerd, track3_train_ovmerd]
join: subtitle_chieng
columns: {id: name, emotion: discrete, open_emotions: openset, description: reason, text: chinese}
values: {valence: {-10: null}}
questions:
  valence: {}
  open_emotions: {level: open}
origin: perceived
title: MER2025
description: Clips from Mandarin films and series, with one emotion or with free words, from the MER 2025 challenge.
labelled_by: the challenge's annotators; their single votes are not published
url: https://huggingface.co/datasets/MERChallenge/MER2025
citation: MER 2025, arXiv 2504.19423.
license:
  name: mer-agreement
  share: ids
  terms: The download is gated. The agreements of the earlier challenges forbid editing or uploading the samples.
language: zh
public_ids: true
