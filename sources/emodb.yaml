# Obtain:  The archive at the address below. It has wav/03a01Fa.wav and so on.
# Labels:  emotion: anger, boredom, disgust, fear, happiness, sadness, neutral.
# Defects: The folder lar holds laryngograms under the same names. The classes differ much in size.
reader: pattern
pattern: '(?P<speaker>(?P<sex>(?P<age>\d\d)))(?P<text>[ab]\d\d)(?P<emotion>[WLEAFTN])[a-z]'
exclude: [lar/]
values:
  emotion: {W: anger, L: boredom, E: disgust, A: fear, F: happiness, T: sadness, N: neutral}
  sex: {3: male, 8: female, 9: female, 10: male, 11: male, 12: male, 13: female, 14: female, 15: male, 16: female}
  age: {3: 31, 8: 34, 9: 21, 10: 32, 11: 26, 12: 30, 13: 32, 14: 35, 15: 25, 16: 31}
  text:
    a01: Der Lappen liegt auf dem Eisschrank.
    a02: Das will sie am Mittwoch abgeben.
    a04: Heute Abend könnte ich es ihm sagen.
    a05: Das schwarze Stück Papier befindet sich da oben neben dem Holzstück.
    a07: In sieben Stunden wird es soweit sein.
    b01: Was sind denn das für Tüten, die da unter dem Tisch stehen?
    b02: Sie haben es gerade hochgetragen und jetzt gehen sie wieder runter.
    b03: An den Wochenenden bin ich jetzt immer nach Hause gefahren und habe Agnes besucht.
    b09: Ich will das eben wegbringen und dann mit Karl was trinken gehen.
    b10: Die wird auf dem Platz sein, wo wir sie immer hinlegen.
origin: acted
title: EmoDB
description: Ten actors say ten German sentences in seven emotions.
labelled_by: the corpus's makers; a label is the emotion that the actor was asked to show
url: http://emodb.bilderbar.info/
citation: >-
  Burkhardt, Paeschke, Rolfes, Sendlmeier and Weiss. A Database of German Emotional Speech. Interspeech 2005.
license:
  name: unknown
  share: ids
  terms: See the terms that come with the download.
language: de
group_by: speaker
public_ids: true
