# Obtain:  `mme-emotion fetch ravdess`, or the archives at zenodo.org/record/1188976.
# Labels:  emotion: neutral, calm, happy, sad, angry, fearful, disgusted, surprised. intensity: normal, strong. The
#          parts are `ravdess-speech` and `ravdess-song`.
# Defects: Each take is issued three times (picture, sound, both), and is read once. Actor 18 has no songs.
reader: ravdess
title: RAVDESS
description: 24 actors speak and sing two statements in eight emotions.
labelled_by: the corpus's makers; a label is the emotion that the actor was asked to show
url: https://doi.org/10.1371/journal.pone.0196391
citation: >-
  Livingstone and Russo. The Ryerson Audio-Visual Database of Emotional Speech and Song (RAVDESS).
  PLoS ONE 13(5): e0196391, 2018.
license:
  name: cc-by-nc-sa-4.0
  share: media
  terms: For non-commercial use only.
language: en
group_by: speaker
