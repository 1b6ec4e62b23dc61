# For a corpus from `mme-emotion generate dialogues`. Unlike avamerg.yaml, it puts every clip through the gates.
title: Generated dialogues
description: Empathetic replies, turn by turn, and the speaker's emotion in each dialogue.

tasks:
  reply:
    <<: &all {from: {dialogues: all}, splits: official}
    title: the next empathetic reply
    question: reply
    kind: text
    prompt: |-
      You are the listener in this conversation.
      {profile}
      So far:
      {context}
      The speaker now says, in this clip: "{text}"
      Reply with empathy, in a sentence or two.
    scoring: {text_metrics: [dist_1, dist_2]}

  emotion:
    <<: *all
    title: the speaker's emotion in the dialogue
    question: emotion
    prompt: |-
      A speaker is talking to a listener. So far:
      {context}
      The speaker now says, in this clip: "{text}"
      Which emotion does the speaker feel in this conversation? Choose one of: {choices}.
    labels: [afraid, angry, annoyed, anticipating, anxious, apprehensive, ashamed, caring, confident, content,
             devastated, disappointed, disgusted, embarrassed, excited, faithful, furious, grateful, guilty, hopeful,
             impressed, jealous, joyful, lonely, nostalgic, prepared, proud, sad, sentimental, surprised, terrified,
             trusting]
