# Obtain:  data/sarcasm_data.json from the repository below, and the video archive that it links.
# Labels:  sarcasm: true, false. The official split is the speaker-independent one, which tests on Friends. Each show is
#          a part: bbt, friends, goldengirls, sarcasmoholics.
# Defects: 53 of the 54 clips from the two small shows are sarcastic, so the show gives the label away. PERSON and the
#          like stand for many people, and are read as an unknown speaker.
reader: mustard
title: MUStARD
description: 690 lines from four comedy shows, half of them sarcastic, each with the lines before it.
labelled_by: the MUStARD authors' annotators; their single votes are not published
url: https://github.com/soujanyaporia/MUStARD
citation: >-
  Castro, Hazarika, Pérez-Rosas, Zimmermann, Mihalcea and Poria. Towards Multimodal Sarcasm Detection (An Obviously
  Perfect Paper). ACL 2019.
license:
  name: mit
  share: annotations
  terms: The licence covers the annotations. The footage remains its owners' copyright.
language: en
group_by: speaker
public_ids: true
