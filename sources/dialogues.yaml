# For `mme-emotion generate dialogues`; see docs/generate.md. Say where your text came from, and on what terms.
reader: avamerg
title: Generated dialogues
description: Text dialogues, to which models added profiles, a chain of empathy, speech and a talking face.
labelled_by: a language model; the words of the replies come from the table of dialogues
license: {name: unknown, share: ids}
language: en
group_by: dialogue
# consent: Ann Lee agreed in writing to the use of her portrait and voice in this corpus.
