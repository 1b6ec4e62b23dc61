# Obtain:  Clone the repository below. It has data.tsv and samples/.
# Labels:  emotion: anger, fear, happiness, neutral, sadness, surprised.
# Defects: The speakers' ids begin with spaces. MP0 has far fewer clips than the others.
reader: table
table: data.tsv
columns: {file: file_id, speaker: speaker_id, sex: gender, text: raw_text, emotion: emotion}
origin: acted
title: nEMO
description: Nine actors read Polish sentences in six emotions, in 4,481 clips.
labelled_by: the corpus's maker; a label is the emotion that the actor was asked to show
url: https://github.com/amu-cai/nEMO
citation: "Christop. nEMO: Dataset of Emotional Speech in Polish. LREC-COLING 2024."
license:
  name: cc-by-nc-sa-4.0
  share: media
  terms: For non-commercial use only.
language: pl
group_by: speaker
public_ids: true
