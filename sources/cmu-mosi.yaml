# Obtain:  CMU does not hand out the videos. Use the repack that github.com/thuiar/MMSA links (label.csv and Raw/), or a
#          copy of CMU's Raw/ with CMU_MOSI_Opinion_Labels.csd and, for the splits, the SDK's cmu_mosi_std_folds.py.
# Labels:  score, from -3 to 3. sentiment (three classes; only 0 is neutral) and fine_sentiment (nine) put it into bins.
# Defects: Papers that use two classes either drop the zeros or count them as positive: choose with the task's `map`.
reader: cmu-mosi
title: CMU-MOSI
description: Opinions from 93 film reviews on YouTube, each scored for sentiment.
labelled_by: crowd raters; only the mean of their scores is read
url: https://github.com/CMU-MultiComp-Lab/CMU-MultimodalSDK
citation: >-
  Zadeh, Zellers, Pincus and Morency. MOSI: Multimodal Corpus of Sentiment Intensity and Subjectivity Analysis in
  Online Opinion Videos. arXiv 1606.06259, 2016.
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
