reader: empathyagent
title: EmpathyAgent
description: Scenarios for a household robot, each with a character, a line, a simulated video and two ranked responses.
labelled_by: language models, as the authors' creation prompts indicate; their README says with human feedback
url: https://github.com/xinyan-cxy/EmpathyAgent
citation: EmpathyAgent, arXiv 2503.16545.
license: {name: unknown, share: ids, terms: The repository states no licence.}
language: en
group_by: speaker
faces: false          # the videos show a simulated figure from afar
shared_media: true    # twenty videos serve all scenarios
public_ids: true
