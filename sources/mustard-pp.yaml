# Obtain:  mustard++_text.csv from the repository below, and the videos that it links.
# Labels:  sarcasm: true, false. sarcasm_type: none, propositional, illocutionary, embedded, like-prefixed.
#          explicit_emotion and implicit_emotion: neutral, happiness, sadness, excitement, surprise, anger, frustration,
#          disgust, fear, and ridicule (implicit only). valence and arousal, from 1 to 9. The parts are MUStARD's and
#          sv.
# Defects: 688 scenes are also MUStARD's. Scene 1_S11E03_067 has a wrong KEY. There is no official split.
reader: mustard-pp
title: MUStARD++
description: 1,202 lines from five comedy shows, half of them sarcastic, with the emotions shown and meant.
labelled_by: the MUStARD++ authors' annotators; their single votes are not published
url: https://github.com/cfiltnlp/MUStARD_Plus_Plus
citation: Ray, Mishra, Nunna and Bhattacharyya. A Multimodal Corpus for Emotion Recognition in Sarcasm. LREC 2022.
license:
  name: unknown
  share: ids
  terms: No licence for the data was found. The footage remains its owners' copyright.
language: en
group_by: speaker
public_ids: true
questions:
  valence: &dimension {level: interval, scale: [1, 9]}
  arousal: *dimension
