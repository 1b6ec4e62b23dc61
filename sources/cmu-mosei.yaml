# Obtain:  CMU does not hand out the videos. Use the repack that github.com/thuiar/MMSA links (label.csv and Raw/), or a
#          copy of CMU's Raw/ with, for the splits, the SDK's cmu_mosei_std_folds.py. The emotions are only in the SDK's
#          CMU_MOSEI_Labels.csd: put it into the folder in either case.
# Labels:  score, sentiment and fine_sentiment as for CMU-MOSI. emotions: those of happy, sad, anger, surprise, disgust
#          and fear whose mean is above 0, with the means in `extra`. A clip that shows none has no such label.
#          compound_emotions is the same, for the clips that show two or more.
# Defects: 66 labelled videos are in no split. The repack has no times, so a row gets its emotions only where its score
#          tells which segment it is. 42 ids start with '-'.
reader: cmu-mosei
title: CMU-MOSEI
description: Sentences from monologues on YouTube, each scored for sentiment and for six emotions.
labelled_by: crowd raters; only the means of their scores are read
url: https://github.com/CMU-MultiComp-Lab/CMU-MultimodalSDK
citation: >-
  Zadeh, Liang, Poria, Cambria and Morency. Multimodal Language Analysis in the Wild: CMU-MOSEI Dataset and
  Interpretable Dynamic Fusion Graph. ACL 2018.
license:
  name: unknown
  share: ids
  terms: No licence for the videos was found. They remain their YouTube authors' copyright.
language: en
group_by: dialogue    # the video, which stands for its speaker
questions:
  sentiment:
    of: score
    level: interval
    scale: [-3, 3]
    bins: {edges: [-0.01, 0.01], labels: [negative, neutral, positive]}
  fine_sentiment:     # MME-Emotion's nine classes. Its edges are not published; these are at the whole scores
    of: score
    level: interval
    scale: [-3, 3]
    bins:
      edges: [-2.99, -1.99, -0.99, -0.01, 0.01, 0.99, 1.99, 2.99]
      labels: [very strong negative, strong negative, negative, weak negative, neutral,
               weak positive, positive, strong positive, very strong positive]
public_ids: true
