# In params.yaml, set `benchmark: avamerg` and the source of that name.
title: AvaMERG
description: >-
  Empathetic replies, turn by turn, and the speaker's emotion in each dialogue, as the AvaMERG authors released
  them. `extra` holds the profiles, the topic and the chain of empathy; `answer_video` and `answer_audio` hold the
  reference reply. The prompts are ours.
citation: AvaMERG, arXiv 2502.04976.

tasks:
  reply:
    <<: &given {from: {avamerg: all}, select: given, splits: official, media: optional}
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
    <<: *given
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
    scoring:
      # The authors' own map: `ed_emotion_projection` in merg_code/dataset/all_dataset.py of AvaMERG/AvaMERG-Pipeline.
      # It does put `devastated` under `surprised`, and it gives `tired` no class.
      coarse:
        happy: [anticipating, caring, confident, content, excited, faithful, grateful, hopeful, joyful, prepared,
                proud, trusting]
        sad: [anxious, ashamed, disappointed, embarrassed, guilty, lonely, nostalgic, sad, sentimental]
        angry: [angry, annoyed, furious]
        fear: [afraid, apprehensive, terrified]
        surprised: [devastated, impressed, surprised]
        disgusted: [disgusted]
        contempt: [jealous]
