reader: diary
title: Spoken diaries
language: en
group_by: speaker
license: {name: cc-by-4.0, share: media}
