# Obtain:  From the address below. It has a folder for each speaker, and in it one for each emotion.
# Labels:  emotion: angry, happy, neutral, sad, surprise. Some copies have the official split as folders.
# Defects: The transcripts beside the folders are not read. The official split has every speaker in each part.
reader: pattern
pattern: '(?P<emotion>Angry|Happy|Neutral|Sad|Surprise)/((?P<split>train|evaluation|test)/)?(?P<id>(?P<speaker>00(?P<language>\d\d))_\d{6})'
values:
  emotion: {Angry: angry, Happy: happy, Neutral: neutral, Sad: sad, Surprise: surprise}
  split: {evaluation: validation}
  language: {1: zh, 2: zh, 3: zh, 4: zh, 5: zh, 6: zh, 7: zh, 8: zh, 9: zh, 10: zh,
             11: en, 12: en, 13: en, 14: en, 15: en, 16: en, 17: en, 18: en, 19: en, 20: en}
origin: acted
title: ESD
description: Ten Mandarin and ten English speakers read 350 sentences in five emotions.
labelled_by: the corpus's makers; a label is the emotion that the speaker was asked to show
url: https://github.com/HLTSingapore/Emotional-Speech-Data
citation: >-
  Zhou, Sisman, Liu and Li. Emotional Voice Conversion: Theory, Databases and ESD. Speech Communication 137, 2022.
license:
  name: unknown
  share: ids
  terms: See the terms that come with the download.
group_by: speaker
public_ids: true
