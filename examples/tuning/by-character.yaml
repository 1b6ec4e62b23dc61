# EmpathyAgent's planning task, split so that no character is in both train and test.
title: EmpathyAgent's plans, by character
citation: EmpathyAgent, arXiv 2503.16545.

tasks:
  plan:
    from: {empathyagent: all}
    question: plan
    kind: text
    media: optional
    splits: {train: 0.7, test: 0.3}
    prompt: |-
      You are a household robot, watching this person:
      {profile}
      They say: "{text}"
      In at most 40 words, plan what you will do and say to help them.
