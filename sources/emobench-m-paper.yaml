reader: emobench-m
title: EmoBench-M, the authors' download
description: 5,646 questions in thirteen scenarios, with the authors' prompts.
labelled_by: the annotators of the source corpora; the EmoBench-M authors chose the items
url: https://github.com/Emo-gml/EmoBench-M
citation: EmoBench-M, arXiv 2502.04424.
license:
  name: unknown
  share: ids
  terms: The repository is under Apache-2.0, but the clips, lines and labels are the source corpora's.
public_ids: true
