# Obtain:  Ask its authors for the videos and labels. Then write a clips.csv beside the videos (see docs/corpora.md)
#          with id, file and fine_sentiment.
# Labels:  fine_sentiment: strong negative, weak negative, neutral, weak positive, strong positive.
# Defects: The repository links only extracted features, which are of no use here.
reader: table
origin: perceived
title: FMSA-SC
description: 1,247 videos of commentary on stocks, each with a sentiment.
labelled_by: the FMSA-SC authors' annotators
url: https://github.com/sunlitsong/FMSA-SC-dataset
citation: >-
  Song, Chen, Meng, Sun and Shang. FMSA-SC: A Fine-grained Multimodal Sentiment Analysis Dataset based on Stock
  Comment Videos. IEEE Transactions on Multimedia, 2024. doi:10.1109/TMM.2024.3363641
license:
  name: unknown
  share: ids
  terms: No licence for the data was found. The footage remains its owners' copyright.
public_ids: true
