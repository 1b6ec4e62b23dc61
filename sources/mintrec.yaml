# Obtain:  The three .tsv files and raw_data, from the links at the address below.
# Labels:  intent: complain, praise, apologise, thank, criticize, care, agree, taunt, flaunt, joke, oppose
#          (intent_class: emotion), and inform, advise, arrange, introduce, comfort, leave, prevent, greet, ask for help
#          (intent_class: goal).
# Defects: Apologise is spelt in two ways. The tables hold unmatched quotation marks. Speakers are not given.
reader: table
table: [train, dev, test]
columns:
  id: "{season}_{episode}_{clip}"
  file: "{season}/{episode}/{clip}"
  group: "{season}_{episode}"
  episode: "{season}_{episode}"
  split: "{table}"
  intent: label
  intent_class: label
values:
  intent: {apologize: apologise}
  intent_class: {complain: emotion, praise: emotion, apologise: emotion, apologize: emotion, thank: emotion,
                 criticize: emotion, care: emotion, agree: emotion, taunt: emotion, flaunt: emotion, joke: emotion,
                 oppose: emotion, inform: goal, advise: goal, arrange: goal, introduce: goal, comfort: goal,
                 leave: goal, prevent: goal, greet: goal, ask for help: goal}
origin: perceived
title: MIntRec
description: 2,224 lines from the series Superstore, each with one of twenty intents.
labelled_by: five annotators; a line was kept where three agreed, and their votes are not published
url: https://github.com/thuiar/MIntRec
citation: >-
  Zhang, Xu, Wang, Zhou, Zhao and Teng. MIntRec: A New Dataset for Multimodal Intent Recognition. ACM Multimedia 2022.
license:
  name: unknown
  share: ids
  terms: The code is under MIT. No licence for the data was found. The footage remains its owners' copyright.
language: en
group_by: dialogue    # the episode
public_ids: true
