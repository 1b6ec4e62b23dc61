# For `mme-emotion generate scenarios`; see docs/generate.md. Say where your characters came from, and on what terms.
reader: empathyagent
title: Generated scenarios
description: Situations that a language model invented for characters and action scripts, with two ranked responses.
labelled_by: a language model, which also ranked its own responses
license: {name: unknown, share: ids}
language: en
group_by: speaker
faces: false
shared_media: true    # a script's video serves all its scenarios
