# Obtain:  It is a part of the downloads of MER2025 and MER2026. Name the same folder.
# Labels:  open_emotions: free words. description: an account of the clues, in MER2025 alone.
# Defects: Models made the labels. Some of its clips are also among those that people labelled.
reader: table
table: [track2_train_mercaptionplus, track3_train_mercaptionplus]
join: subtitle_chieng
columns: {id: name, open_emotions: openset, description: reason, text: chinese}
questions:
  open_emotions: {level: open}
origin: model
title: MER-Caption+
description: 31,327 clips from Mandarin films and series, with free emotion words that models gave.
labelled_by: models
url: https://huggingface.co/datasets/MERChallenge/MER2025
citation: MER 2025, arXiv 2504.19423.
license:
  name: mer-agreement
  share: ids
  terms: The download is gated. The agreements of the earlier challenges forbid editing or uploading the samples.
language: zh
public_ids: true
