# Obtain:  Register at the address below. Its own layout is not read: write a clips.csv beside the videos (see
#          docs/corpora.md) with id, file, start, end, fine_emotions, and the film as group.
# Labels:  fine_emotions: any of the 26 in the task FG-ER of manifests/mme-emotion.yaml, joined by ';'.
# Defects: A label is about one person, and a clip may show several: give that person's part of the picture as crop.
reader: table
origin: perceived
title: BoLD
description: Clips from films, with the emotions that a person shows in body language.
labelled_by: crowd raters
url: https://cydar.ist.psu.edu/emotionchallenge/dataset.php
citation: >-
  Luo, Ye, Adams, Li, Newman and Wang. ARBEE: Towards Automated Recognition of Bodily Expression of Emotion in the
  Wild. International Journal of Computer Vision 128, 2020.
license:
  name: unknown
  share: ids
  terms: No licence for the data was found. The footage remains its owners' copyright.
group_by: dialogue
questions:
  fine_emotions: {level: multi}
public_ids: true
