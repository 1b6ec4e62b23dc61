# Obtain:  SMILE_DATASET from the link at the address below. Unpack videos/SMILE_videos.zip as well.
# Labels:  laughter_reason, as free text. The parts are `sitcom` and `ted`.
# Defects: Its scenes come from MUStARD and UR-FUNNY.
reader: smile
title: SMILE
description: 887 scenes from sitcoms and TED talks, each with a sentence on why the audience laughed.
labelled_by: the SMILE authors' annotators
url: https://github.com/postech-ami/SMILE-Dataset
citation: >-
  Hyun, Sung-Bin, Han, Yu and Oh. SMILE: Multimodal Dataset for Understanding Laughter in Video with Language Models.
  Findings of NAACL 2024.
license:
  name: unknown
  share: ids
  terms: No licence for the data was found. The footage remains its owners' copyright.
language: en
public_ids: true
