# Obtain:  From the address below. The files may lie in one folder, or in one for each speaker and emotion.
# Labels:  emotion: angry, disgust, fear, happy, neutral, pleasant surprise, sad.
# Defects: There are two speakers, too few for three splits. A popular copy holds each file twice, and one as OA_bite.
reader: pattern
pattern: '(?P<speaker>(?P<sex>OAF?|YAF))_[a-z]+_(?P<emotion>angry|disgust|fear|happy|neutral|ps|sad)'
values:
  speaker: {OA: OAF}
  sex: {OA: female, OAF: female, YAF: female}
  emotion: {ps: pleasant surprise}
origin: acted
title: TESS
description: An older and a younger actress each say 200 words after "Say the word", in seven emotions.
labelled_by: the corpus's makers; a label is the emotion that the actress was asked to show
url: https://doi.org/10.5683/SP2/E8H2MF
citation: Pichora-Fuller and Dupuis. Toronto Emotional Speech Set (TESS). 2020. doi:10.5683/SP2/E8H2MF
license:
  name: unknown
  share: ids
  terms: See the terms that come with the download.
language: en
group_by: speaker
public_ids: true
