# Obtain:  Sign the agreement at the address below. Unpack Annotation, EmoLabel_DataSplit and Clip/original; the folders
#          of frames are not needed.
# Labels:  emotion (vote counts): happy, sad, neutral, angry, surprise, disgust, fear. The default agreement.min_share,
#          0.6, is the authors' own threshold. Without annotation.xlsx, the labels come from the fold files. The
#          official split is the first of the five folds, and `splits: {folds: official}` keeps all five.
# Defects: 4,313 clips reach no single label, and 362 more are in no fold. There are no transcripts, speakers or film
#          titles, so nothing keeps one actor out of two splits.
reader: dfew
title: DFEW
description: 16,372 clips of faces from films, each with ten votes on seven emotions.
labelled_by: twelve annotators, ten for each clip; only the counts are published
url: https://dfew-dataset.github.io/download.html
citation: >-
  Jiang, Zong, Zheng, Tang, Xia, Lu and Liu. DFEW: A Large-Scale Database for Recognizing Dynamic Facial Expressions
  in the Wild. ACM Multimedia 2020.
license:
  name: dfew-agreement
  share: ids
  terms: Its agreement forbids passing on the clips or data derived from them.
public_ids: true
