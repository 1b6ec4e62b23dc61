# Obtain:  Ask for access by the address below, and unpack each archive into a folder of its own name. The Mandarin part
#          is read from MandarinDialogues.csv, with its clips below a folder that has Mandarin in its name; the
#          download's own names for them are unconfirmed.
# Labels:  emotion: happy, surprise, sad, disgust, anger, fear, neutral. intent: questioning, agreeing, acknowledging,
#          sympathizing, encouraging, consoling, suggesting, wishing, neutral. The parts are `en` and `zh`.
# Defects: The paper's split is not published. Speakers are numbered anew in each dialogue. It shares series with MELD
#          and MUStARD.
reader: mc-eiu
title: MC-EIU
description: Dialogues from English and Mandarin series, with an emotion and an intent for each line.
labelled_by: the MC-EIU authors' annotators; their single votes are not published
url: https://github.com/MC-EIU/MC-EIU
citation: >-
  Liu, Zuo, Lian, Xing, Schuller and Li. Emotion and Intent Joint Understanding in Multimodal Conversation: A
  Benchmarking Dataset. arXiv 2407.02751, 2024.
license:
  name: cc-by-nc-4.0
  share: ids
  terms: The download is gated, and the footage remains its owners' copyright.
group_by: dialogue
public_ids: true
