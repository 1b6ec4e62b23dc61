# Obtain:  Sign the agreement at the address below. Unpack the clips, Labels and Train & Test Set.
# Labels:  emotion (one) and emotions (several): anger, disgust, fear, happiness, neutral, sadness, surprise, contempt,
#          anxiety, helplessness, disappointment. description is the English account of the scene. The official split is
#          the first fold: of the compound set for emotions, and else of the single set.
#          `splits: {folds: official}` keeps all five folds.
# Defects: The single and the compound set overlap, so a clip can be in test for one and in train for the other.
#          The descriptions are no transcripts, and neutral clips have none.
#          The with_caption folds are not UTF-8, and are not read.
reader: mafw
title: MAFW
description: 10,045 clips of faces from films and shows, with one or several of eleven emotions.
labelled_by: eleven annotators; their single votes are not published
url: https://mafw-database.github.io/MAFW/
citation: >-
  Liu, Dai, Feng, Wang, Yin, Zeng and Shan. MAFW: A Large-Scale, Multi-Modal, Compound Affective Database for Dynamic
  Facial Expression Recognition in the Wild. ACM Multimedia 2022.
license:
  name: mafw-agreement
  share: ids
  terms: Its agreement forbids passing on the clips or data derived from them.
public_ids: true
