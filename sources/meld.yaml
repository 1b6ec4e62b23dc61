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
