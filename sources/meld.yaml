# Obtain:  MELD.Raw.tar.gz, which the repository below links. Unpack the three archives inside it too.
# Labels:  emotion: neutral, joy, sadness, anger, surprise, fear, disgust. sentiment: negative, neutral, positive.
# Defects: train/dia125_utt3 is corrupt and dev/dia110_utt7 is absent. Text and video drift apart in places. 142 of the
#          143 test episodes are also in train.
reader: meld
title: MELD
description: Utterances from the series Friends, in dialogues, each with one emotion and one sentiment.
labelled_by: the MELD authors' annotators; their single votes are not published
url: https://github.com/declare-lab/MELD
citation: >-
  Poria, Hazarika, Majumder, Naik, Cambria and Mihalcea. MELD: A Multimodal Multi-Party Dataset for Emotion
  Recognition in Conversations. ACL 2019.
license:
  name: gpl-3.0
  share: annotations
  terms: The licence covers the annotations. The footage remains its owners' copyright.
language: en
group_by: dialogue    # six characters are in nearly every dialogue, so speakers cannot be kept apart
public_ids: true
