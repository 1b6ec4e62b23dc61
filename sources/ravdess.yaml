# Obtain:  `mme-emotion fetch ravdess`, or the archives at zenodo.org/record/1188976.
# Labels:  emotion: neutral, calm, happy, sad, angry, fearful, disgusted, surprised. intensity: normal, strong. The
#          parts are `ravdess-speech` and `ravdess-song`.
# Defects: Each take is issued three times (picture, sound, both), and is read once. Actor 18 has no songs.
reader: pattern
pattern:              # modality-channel-emotion-intensity-statement-repetition-actor. The picture alone comes last
  - '0[13]-(?P<id>(?P<corpus>0[12])-(?P<emotion>0[1-8])-(?P<intensity>0[12])-(?P<text>0[12])-0[12]-(?P<speaker>\d(?P<sex>\d)))'
  - '02-(?P<id>(?P<corpus>0[12])-(?P<emotion>0[1-8])-(?P<intensity>0[12])-(?P<text>0[12])-0[12]-(?P<speaker>\d(?P<sex>\d)))'
values:
  corpus: {1: ravdess-speech, 2: ravdess-song}
  emotion: {1: neutral, 2: calm, 3: happy, 4: sad, 5: angry, 6: fearful, 7: disgusted, 8: surprised}
  intensity: {1: normal, 2: strong}
  text: {1: Kids are talking by the door., 2: Dogs are sitting by the door.}
  sex: {1: male, 3: male, 5: male, 7: male, 9: male, 0: female, 2: female, 4: female, 6: female, 8: female}
origin: acted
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
public_ids: true
