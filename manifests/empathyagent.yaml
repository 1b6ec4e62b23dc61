# In params.yaml, set `benchmark: empathyagent` and point the source of that name at the authors' repository.
# Their prompt files are used where your copy has them; the prompts below stand in where it does not.
title: EmpathyAgent
description: >-
  The three tasks of EmpathyAgent as its authors released them. The better of two ranked responses is the answer;
  both are in `extra`, as `chosen` and `rejected`.
citation: EmpathyAgent, arXiv 2503.16545.

tasks:
  scenario-understanding:
    <<: &given {from: {empathyagent: all}, select: given, splits: official, media: optional}
    question: scenario
    kind: text
    prompt: |-
      You are a household robot, watching this person:
      {profile}
      They say: "{text}"
      In one sentence, describe what has happened to them.
    scoring: &bert
      text_metrics: [bertscore]
      bertscore: {model: google-bert/bert-base-uncased, layer: 12}

  empathetic-planning:
    <<: *given
    question: plan
    kind: text
    prompt: |-
      You are a household robot, watching this person:
      {profile}
      They say: "{text}"
      In at most 40 words, plan what you will do and say to help them.
    scoring: *bert

  empathetic-actions:
    <<: *given
    question: actions
    kind: actions
    scoring:
      best_published: {model: GPT-4-vision, score: 0.352}
    prompt: |-
      You are a household robot, watching this person:
      {profile}
      They say: "{text}"
      Help them. List your actions in order, each in angle brackets, and end with what you say, in this form:
      <first_action>, <second_action>, <dialogue>:"your words"
      You can do only these: {choices}.
    labels: [
      get_toiletpaper_puton_bedroomtable, get_glass_of_water_from_bathroom_puton_bedroomtable,
      get_mug_of_water_puton_bedroomtable, get_apple_puton_bedroomtable, get_chicken_puton_bedroomtable,
      get_radio_puton_bedroomtable, get_box_puton_bedroomtable, get_paper_puton_bedroomtable,
      get_folder_puton_bedroomtable, get_pillow_puton_bedroomtable, get_wallphone_puton_bedroomtable,
      get_cellphone_puton_bedroomtable, get_kitchen_candle_puton_bedroomtable, get_coffee_puton_bedroomtable,
      get_breadslice_puton_bedroomtable, get_book_puton_bedroomtable, get_toiletpaper_puton_kitchentable,
      get_glass_of_water_from_bathroom_puton_kitchentable, get_mug_of_water_puton_kitchentable,
      get_apple_puton_kitchentable, get_chicken_puton_kitchentable, get_radio_puton_kitchentable,
      get_box_puton_kitchentable, get_wallphone_puton_kitchentable, get_cellphone_puton_kitchentable,
      get_kitchen_candle_puton_kitchentable, get_coffee_puton_kitchentable, get_breadslice_puton_kitchentable,
      switchon_bathroom_faucet, switchon_radio, switchoff_bedroom_tablelamp, switchoff_bathroom_lights,
      switchon_kitchen_candle, switchon_stove, switchon_computer, switchon_tv, open_fridge, close_fridge,
      sit_bed, sit_bedroom_chair, sit_bedroom_sofa, sit_kitchen_bench, cook_chicken_puton_bedroomtable,
      cook_hot_water_puton_bedroomtable, play_computer, put_paper_into_folder_puton_bedroomtable,
      put_book_into_bookshelf, put_book_into_box_puton_bedroomtable, put_apple_into_fridge_puton_bedroomtable,
      put_mug_of_water_into_fridge_puton_bedroomtable, None
    ]
