# Obtain:  From the address below. Its own layout is not read: write a clips.csv beside the videos (see docs/corpora.md)
#          with id, file, start, end, emotion, and the video as group.
# Labels:  emotion: happy, surprised, angry, sarcastic, sad, scared, shy, disgusted.
# Defects: Whoever holds the camera is mostly out of view, so face cues may describe someone else.
reader: table
origin: perceived
title: E3
description: First-person videos, with the emotions of the people in them.
labelled_by: the E3 authors' annotators
url: https://github.com/Exploring-Embodied-Emotion-official/E3
citation: >-
  Lin, Feng, Han, Jin, Zhao, Wu, Yao and Chen. E3: Exploring Embodied Emotion Through a Large-Scale Egocentric Video
  Dataset. NeurIPS 2024.
license:
  name: cc-by-nc-sa-4.0
  url: https://creativecommons.org/licenses/by-nc-sa/4.0/
  share: ids
  terms: >-
    The authors' repository is under CC BY-NC-SA 4.0. The videos and labels are a separate download, for which it
    states no other terms.
group_by: dialogue
public_ids: true
