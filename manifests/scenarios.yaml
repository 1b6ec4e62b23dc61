# For a corpus from `mme-emotion generate scenarios`. The `labels` of the last task are the robot's legal actions.
title: Generated scenarios
description: What has happened to a person, a plan to help them, and a household robot's actions.

tasks:
  situation:
    <<: &all {from: {scenarios: all}, splits: {train: 0.7, test: 0.3}, media: optional}
    question: scenario
    kind: text
    prompt: |-
      You are a household robot, watching this person:
      {profile}
      They say: "{text}"
      In one sentence, describe what has happened to them.

  plan:
    <<: *all
    question: plan
    kind: text
    prompt: |-
      You are a household robot, watching this person:
      {profile}
      They say: "{text}"
      In at most 40 words, plan what you will do and say to help them.

  actions:
    <<: *all
    question: actions
    kind: actions
    prompt: |-
      You are a household robot, watching this person:
      {profile}
      They say: "{text}"
      Help them. List your actions in order, each in angle brackets, and end with what you say, in this form:
      <first_action>, <second_action>, <dialogue>:"your words"
      You can do only these: {choices}.
    labels: [bring_water, bring_tea, bring_food, bring_blanket, bring_phone, bring_book, dim_lights, open_window,
             play_music, run_bath, sit_nearby, leave_room]
