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
