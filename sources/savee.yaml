# Obtain:  Register at the address below. It has AudioData/DC/a01.wav and so on; some copies have DC_a01.wav.
# Labels:  emotion: anger, disgust, fear, happiness, neutral, sadness, surprise.
# Defects: There are four speakers, all men. Neutral has twice as many clips as each other emotion.
reader: pattern
pattern: '(?P<speaker>(?P<sex>DC|JE|JK|KL))[/_](?P<emotion>a|d|f|h|n|sa|su)\d\d'
values:
  emotion: {a: anger, d: disgust, f: fear, h: happiness, n: neutral, sa: sadness, su: surprise}
  sex: {DC: male, JE: male, JK: male, KL: male}
origin: acted
title: SAVEE
description: Four men read English sentences in seven emotions.
labelled_by: the corpus's makers; a label is the emotion that the speaker was asked to show
url: http://kahlan.eps.surrey.ac.uk/savee/
citation: Jackson and Haq. Surrey Audio-Visual Expressed Emotion (SAVEE) Database. University of Surrey.
license:
  name: unknown
  share: ids
  terms: See the terms that come with the download.
language: en
group_by: speaker
public_ids: true
