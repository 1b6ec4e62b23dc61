reader: avamerg
title: AvaMERG
description: The dialogues of EmpatheticDialogues, extended and given speech and talking-head video.
labelled_by: the AvaMERG authors, building on EmpatheticDialogues; an emotion is the one a dialogue was written for
url: https://huggingface.co/datasets/ZhangHanXD/AvaMERG
citation: AvaMERG, arXiv 2502.04976.
license: {name: unknown, share: ids, terms: No licence for the data was found.}
language: en
group_by: dialogue
public_ids: true
