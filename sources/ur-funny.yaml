# Obtain:  The second version, from the links at the address below: the videos, and from the features
#          humor_label_sdk.pkl, data_folds.pkl and language_sdk.pkl.
# Labels:  humour: true, false. The text is the whole passage; its last line is in `extra`.
# Defects: The annotations come only as pickles, which are read without running code. Speakers are not given: use the
#          official split, which keeps them apart.
reader: ur-funny
title: UR-FUNNY
description: Passages from TED talks that do or do not end in a punchline.
labelled_by: the UR-FUNNY authors, from the laughter marked in the talks' transcripts
url: https://github.com/ROC-HCI/UR-FUNNY
citation: >-
  Hasan, Rahman, Zadeh, Zhong, Tanveer, Morency and Hoque. UR-FUNNY: A Multimodal Language Dataset for Understanding
  Humor. EMNLP 2019.
license:
  name: unknown
  share: ids
  terms: No licence for the data was found. The footage remains its owners' copyright.
language: en
public_ids: true
