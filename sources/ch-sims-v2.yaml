# Obtain:  The supervised part, ch-simsv2s, from the links at the address below.
# Labels:  score, from -1 to 1, for the whole clip, the voice alone and the face alone; text_score for the words alone.
#          sentiment and text_sentiment put them into three classes.
# Defects: It appears to hold the first version's clips with new labels. The unsupervised part has no labels.
reader: ch-sims-v2
title: CH-SIMS v2
description: 4,402 clips from Mandarin films and shows, scored for sentiment as a whole and in each modality.
labelled_by: the CH-SIMS v2 authors' annotators; only the means of their scores are published
url: https://github.com/thuiar/ch-sims-v2
citation: >-
  Liu, Yuan, Mao, Liang, Yang, Qiu, Cheng, Li, Xu and Gao. Make Acoustic and Visual Cues Matter: CH-SIMS v2.0 Dataset
  and AV-Mixup Consistent Module. ICMI 2022.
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
