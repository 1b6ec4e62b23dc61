# Obtain:  `mme-emotion fetch crema-d`, or a clone of the repository below with Git LFS.
# Labels:  emotion: angry, disgusted, fearful, happy, neutral, sad, as acted and as perceived in the voice, the face and
#          both. With finishedResponses.csv and finishedEmoResponses.csv the votes have their raters.
# Defects: A zip download, or a clone without LFS, holds pointers in place of the media. 1076_MTI_NEU_XX and
#          1076_MTI_SAD_XX are silent, 1064_TIE_SAD_XX has no duration, and 1064_IEO_DIS_MD holds several takes.
reader: crema-d
title: CREMA-D
description: 91 actors say twelve sentences in six emotions. Raters judged the voice, the face, or both together.
labelled_by: 2,443 crowd raters (perceived emotion), and the corpus's makers (acted emotion)
url: https://github.com/CheyneyComputerScience/CREMA-D
citation: >-
  Cao, Cooper, Keutmann, Gur, Nenkova and Verma. CREMA-D: Crowd-sourced Emotional Multimodal Actors Dataset.
  IEEE Transactions on Affective Computing 5(4), 2014. doi:10.1109/TAFFC.2014.2336244
license:
  name: odbl
  share: media
  terms: The database is under ODbL 1.0 and its contents under DbCL 1.0. Its makers ask users to fill in a usage form.
language: en
group_by: speaker
public_ids: true
