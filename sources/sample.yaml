reader: table
title: The sample corpus
description: >-
  Made up by scripts/make_sample.py: three Piper voices, reshaped into six, speak in seven manners over a cartoon
  face. It shows what the pipeline does, and a few of its clips are bad on purpose.
labelled_by: nobody; a script simulated seven raters
license: {name: cc0-1.0, share: media}
language: en
group_by: speaker
raters: simulated
faces: false          # a cartoon has no facial actions to measure, so the sample needs no face model
demonstration: true
