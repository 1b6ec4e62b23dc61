# Obtain:  Clone the repository below. It has a folder for each emotion.
# Labels:  emotion: neutral, fearful, happy, sad, angry.
# Defects: Four pairs of files are the same, byte for byte. There are no transcripts.
reader: pattern
pattern: '(?P<emotion>[nfhsa])[1-5]-\d+-\d+-(?P<sex>0[12])-(?P<speaker>\d+)'    # emotion-sentence-repetition-sex-speaker
values:
  emotion: {n: neutral, f: fearful, h: happy, s: sad, a: angry}
  sex: {1: female, 2: male}
origin: acted
title: ASED
description: 2,474 acted Amharic sentences in five emotions.
labelled_by: the corpus's makers; a label is the acted emotion, as accepted by eight judges
url: https://github.com/Ethio2021/ASED_V1
citation: >-
  Retta et al. A New Amharic Speech Emotion Dataset and Classification Benchmark. ACM TALLIP 2022. doi:10.1145/3529759
license:
  name: unknown
  share: ids
  terms: No licence is stated. Its README asks for a citation.
language: am
group_by: speaker
public_ids: true
