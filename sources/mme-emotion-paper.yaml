reader: mme-emotion
title: MME-Emotion, the authors' download
description: >-
  6,500 questions over clips of twelve corpora, with audio clues that a model wrote. Most clues name the label, so
  they are kept in `extra`, for a judge, and never shown to the tested model.
labelled_by: the annotators of the source corpora; the MME-Emotion authors chose the items
url: https://github.com/FunAudioLLM/MME-Emotion
citation: MME-Emotion, arXiv 2508.09210.
license:
  name: unknown
  share: ids
  terms: The repository is under MIT, but the clips and labels are the source corpora's, and some forbid passing them on.
group_by: dialogue
public_ids: true
