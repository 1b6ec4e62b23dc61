# Obtain:  The video set, not CAER-S, from the address below. It should unpack to folders such as test/Anger/.
# Labels:  emotion: anger, disgust, fear, happy, neutral, sad, surprise.
# Defects: There are no transcripts or speakers. A clip's id holds its label, even in an edition that shares only ids.
reader: folders
origin: perceived
title: CAER
description: Clips from television series, each with one of seven emotions.
labelled_by: the CAER authors' annotators; their single votes are not published
url: https://caer-dataset.github.io/
citation: Lee, Kim, Kim, Park and Sohn. Context-Aware Emotion Recognition Networks. ICCV 2019.
license:
  name: unknown
  share: ids
  terms: No licence for the data was found. The footage remains its owners' copyright.
language: en
public_ids: true
