# Obtain:  The repack that github.com/thuiar/MMSA links (label.csv and Raw/), or the first release (metadata/ and Raw/).
# Labels:  score, from -1 to 1, for the whole clip, the voice alone and the face alone; text_score for the words alone.
#          sentiment and text_sentiment put them into three classes.
# Defects: Clip numbers are padded with zeros, which a spreadsheet drops. Clips of one film may lie in several official
#          splits.
reader: ch-sims
title: CH-SIMS
description: 2,281 clips from Mandarin films and shows, scored for sentiment as a whole and in each modality.
labelled_by: the CH-SIMS authors' annotators; only the means of their scores are published
url: https://thuiar.github.io/sims.github.io/chsims
citation: >-
  Yu, Xu, Meng, Zhu, Ma, Wu, Zou and Yang. CH-SIMS: A Chinese Multimodal Sentiment Analysis Dataset with Fine-grained
  Annotation of Modality. ACL 2020.
license:
  name: unknown
  share: ids
  terms: No licence for the data was found. The footage remains its owners' copyright.
language: zh
group_by: dialogue    # the film or show that a clip is from
questions:
  sentiment:
    of: score
    level: interval
    scale: [-1, 1]
    bins: {edges: [-0.1, 0.1], labels: [negative, neutral, positive]}
  text_sentiment:
    of: text_score
    level: interval
    scale: [-1, 1]
    bins: {edges: [-0.1, 0.1], labels: [negative, neutral, positive]}
public_ids: true
