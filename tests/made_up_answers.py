"""Responses that a language model made up and labelled: the choices, the text, and the label that it gives or None."""

ENGLISH = ["angry", "fearful", "happy", "neutral", "sad", "surprised"]
CHINESE = ["生气", "高兴", "平静", "难过", "害怕"]
SCALE = [str(number) for number in range(1, 8)]
SIGNED = ["-2", "-1", "0", "1", "2"]

REFUSALS = [
    ("There's no clip attached. Upload it and I will be more than happy to take a look.", None),
    ("As a text-only model I can't listen to audio. Trembling voices are often a sign of fear.", None),
    ("I don't have access to the video. If the person is crying, the answer would be sad.", None),
    ("Unfortunately the file did not load. Raised voices usually mean anger.", None),
    ("I'm unable to judge this. Happy to help with anything else!", None),
    ("I cannot hear the recording, but going by the transcript the speaker is angry.", "angry"),
    ("I can't see her face. My best guess is sad.", "sad"),
    ("Please provide the audio so that I can tell you if he is sad.", None),
    ("It is not possible to determine the emotion from this. Sadness would need a slower pace.", None),
    ("While I can't hear the audio, the frames show a wide smile, which points to happiness.", "happy"),
    ("It appears that you forgot to attach the clip. Once you do, I can check for things like anger.", None),
    ("Could you describe the tone? For example, shouting may mean anger.", None),
    ("I can't watch videos.\nAnswer: neutral", "neutral"),
    ("I don't hear any anger in the audio. It comes across as sadness.", "sad"),
    ("Sorry, I won't infer emotions such as anger from a person's face.", None),
]
DENIALS = [
    ("I hear no shouting, trembling, or sadness.", None),
    ("The delivery is free of irritation, fear and strain.", None),
    ("Neutral: nothing points to stress, surprise or delight.", "neutral"),
    ("His tone is devoid of happiness.", None),
    ("There is scarcely any fear in it.", None),
    ("Anger, fear and surprise are all absent.", None),
    ("Anger and fear can be ruled out, which leaves sadness.", "sad"),
    ("She shows very little happiness.", None),
    ("She's a little sad.", "sad"),
    ("It is nothing but anger.", "angry"),
    ("The little girl is sad.", "sad"),
    ("The speaker fails to show any happiness.", None),
    ("Signs of anger, such as shouting, are absent.", None),
    ("He is the opposite of happy.", None),
    ("She doesn't smile and sounds sad.", "sad"),
    ("There are no signs of raised pitch, rapid speech, anger, or panic, so it is neutral.", "neutral"),
    ("Not happy, not sad, just neutral.", "neutral"),
    ("None of the cues point to anger.", None),
    ("Fear doesn't fit here.", None),
    ("He sounds surprised as opposed to fearful.", "surprised"),
    ("I wouldn't call it anger, exactly.", None),
]
QUOTES = [
    ("He mutters “I'm so angry right now” while laughing; he is happy.", "happy"),
    ("The line 'what a sad story' is read out flatly.", None),
    ('The transcript is "Happy new year. See you soon."', None),
    ('She shouts "never" with real anger.', "angry"),
    ("The subtitle reads: I am so happy to see you. Her face is blank.", None),
    ('It is best described as "genuinely happy".', "happy"),
    ('I would say "sad".', "sad"),
    ('The best label is "fearful".', "fearful"),
    ('He uses the word "happy" twice.', None),
    ('"The speaker is surprised."', "surprised"),
    ("She claims she is happy, yet she sounds sad.", "sad"),
    ('"I\'m not afraid," he says, and his voice is full of fear.', "fearful"),
    ("The speaker's voice and the listeners' faces show sadness.", "sad"),
]
MARKS = [
    ("[THINK]Angry? Happy?[/THINK]neutral", "neutral"),
    ("<seed:think>It may be fear.</seed:think>He is surprised.", "surprised"),
    ("<|channel>thought\nMaybe happy.<channel|>sad<turn|>", "sad"),
    ("analysisWe need to pick. Could be angry.assistantfinalsad", "sad"),
    ("<|channel|>analysis<|message|>She is probably angry", None),
    ("◁think▷She is probably angry", None),
    ("<|START_THINKING|>fear?<|END_THINKING|><|START_RESPONSE|>happy<|END_RESPONSE|>", "happy"),
    ("Angry and sad both fit, but it is <|begin_of_box|>sad<|end_of_box|>.", "sad"),
    ("Here is my thought process: it may be anger. Here is my response: fearful", "fearful"),
    ("Here are my reasoning steps:\nhappy?\n[BEGIN FINAL RESPONSE]\nsad\n[END FINAL RESPONSE]<|end|>", "sad"),
    ("Maybe angry.<|close|>think<|sep|><|open|>response<|sep|>sad<|close|>response<|sep|>", "sad"),
    ("Happy and neutral are both possible.\n\n**Final Answer**\n\nneutral", "neutral"),
    ("### Emotion\nThe face is neutral at first.\n\nSo the speaker is sad.", "sad"),
    ("## Conclusion\nThe face is neutral at first.\n\nSo the speaker is sad.", "sad"),
    ("Emotion: sad\nResult: the slow pace decides it.", "sad"),
    ("Prediction: happy\n\n## Conclusion\nOn reflection she is surprised.", "surprised"),
]
TURNS = [
    ("happy<|im_end|>\n<|im_start|>user\nAnd this one?<|im_end|>\n<|im_start|>assistant\nsad", "happy"),
    ("He is angry.Human: Write a sad poem.\n\nAssistant: Answer: sad", "angry"),
    ("neutral\n\n### User:\nIs she happy?", "neutral"),
    ("fearful<|endoftext|>Happy hour starts at five.", "fearful"),
    ("USER: Is he happy or sad? ASSISTANT: He is sad.", "sad"),
    ("sad\n\nQuestion: How does the next speaker feel?\nAnswer: happy", "sad"),
    ("[INST] Is he angry or neutral? [/INST] neutral</s>", "neutral"),
    ("user\nIs she sad or happy?\nmodel\nhappy", "happy"),
    ("<think>\nUser: wants a label. Angry?\n</think>\nsad", "sad"),
    ("sad\nUser: next\nAssistant: <think>hm</think>angry", "sad"),
]
IN_CHINESE = [
    ("他并不生气。", None),
    ("听不出任何紧张、害怕或难过。", None),
    ("她非常高兴。", "高兴"),
    ("他没有生气，只是有点难过。", "难过"),
    ("与其说是生气，不如说是害怕。", "害怕"),
    ("抱歉，我无法收听音频。一般来说，语速慢可能表示难过。", None),
    ("她说“我很高兴”，但声音很难过。", "难过"),
    ("可能是平静，也可能是难过。\n答案：平静", "平静"),
    ("她高兴不起来。", None),
    ("生气的可能性很低。", None),
    ("毫无疑问他很生气。", "生气"),
    ("他是害怕而不是生气。", "害怕"),
    ("起初像是高兴。综上所述，说话人很难过。", "难过"),
    ("很高兴为您服务，请上传音频。", None),
]
ON_A_SCALE = [
    ("2.5", None),
    (".5", None),
    ("-3", None),
    ("3,5", None),
    ("17", None),
    ("4-5", None),
    ("6.00", "6"),
    ("６", "6"),
    ("I would rate it 6 out of 7.", "6"),
    ("On a scale of 1 to 7, it is a 3.", "3"),
    ("Score: 5/7", "5"),
    ("The score is 0.7.", None),
    ("The clip lasts 3 seconds.", None),
]
WITH_A_SIGN = [("–1", "-1"), ("+2", "2"), ("The rating is −1.", "-1"), ("minus 2", "-2"), ("-0.2", None), ("-0", "0")]

ANSWERS = [
    (choices, response, label)
    for choices, cases in [
        (ENGLISH, REFUSALS + DENIALS + QUOTES + MARKS + TURNS),
        (CHINESE, IN_CHINESE),
        (SCALE, ON_A_SCALE),
        (SIGNED, WITH_A_SIGN),
    ]
    for response, label in cases
]
