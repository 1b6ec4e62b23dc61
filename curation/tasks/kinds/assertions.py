"""Tell the labels that a text puts forward from those that it denies, quotes, or speaks of in general."""

import re
from collections.abc import Sequence

from curation.tasks.kinds.mentions import Mention, mentions, plain, whole_label

# These patterns see `plain` text in which each label is a run of §, so that the label "not sarcastic" denies nothing.
_CLAUSE_END = (
    r"[.,;:!?\n()—–。]|\s-\s|\b(?:but|however|yet|though|although|so(?! much| very| §)|and|because|just|while|whereas|"
    r"which)\b|而是|但|却|只是|只有|所以|因此|反而|不如|不过"
)
_DENIES = (
    r"\b(?:not(?! only| just)|no(?! doubt)|non|none|nothing|never|neither|nor|cannot|unable|without(?! (?:a )?doubt)|"
    r"hardly|scarcely|barely|than|instead of|lack(?:s|ing|ed)?|absence|devoid|free (?:of|from)|anything but|"
    r"zero|opposite of|as opposed to|rul(?:es?|ed|ing) out|exclud(?:es?|ing)|fail(?:s|ed)? to|"
    r"(?<!\ba )(?:little|few)(?= (?:\w+ )?(?:signs?|traces?|hints?|evidence|indications?|reason)\b| to\b| §)|"
    r"far from|unlike|unlikely|whether|impossible|if)\b|n't\b"
    r"|\b(?:nicht|kein\w*|weder|ohne|pas|ni|sans|aucune?|nunca|ningun\w*|não|nem|sem|né|senza|niet|geen|inte|ikke|nie|"
    r"не|ни|нет|без|tidak|bukan|không|ليس|ليست|غير)\b"
    # What the speaker says of themselves is not the model's view.
    r"|(?<!tone )(?<!voice )(?<!face )\b(?:says|said|saying|claims|insists|pretends) (?:that )?(?:he|she|they|to be)\b"
    r"|不(?![仅僅但过過禁断斷停住已由如安满滿耐])|[没沒](?!错)|[无無](?![疑比奈助力])|非(?!常)|未(?!来)|缺[乏少]|排除|与其|是否|如果"
    r"|很难说|难以"
)
_CLAUSE = rf"(?:(?!{_CLAUSE_END}).)*+"
_ITEM = r"(?!(?:but|so|just|only|rather|maybe|perhaps|probably|or|nor|and|not|no|he|she|it|they|i)\b)[\w§'-]++"
_PHRASE = rf"{_ITEM}(?: ++{_ITEM}){{0,3}}+"
# "no tension, anger or joy" denies the whole list; "not sad, angry" only its first word.
_REST_OF_LIST = (
    rf"(?:, ++{_PHRASE}){{0,20}}+,? ++n?or\b{_CLAUSE}|(?:, ++{_PHRASE}){{1,20}}+,? ++and ++{_PHRASE}"
    r"(?= *+(?:[.,;!\n]|$))"
    rf"|(?:, ++{_ITEM}){{2,20}}+(?= *+(?:[.;!\n]|$))|(?<=§ )and §++"
    r"|(?:, ++§++){1,20}+,$"  # the limit on tokens has cut the list short
)
_EXAMPLES = rf"(?:(?!{_CLAUSE_END}).){{0,80}}? such as §++(?:, ++§++){{1,20}}+$"
# The first group passes quickly over the inside of a word.
_DENIAL = re.compile(rf"(?:(?<![a-z])|(?=n't)|(?![a-z]))(?:{_DENIES})(?:{_EXAMPLES}|{_CLAUSE}(?:{_REST_OF_LIST})?)")
# A condition, an example, or a transcript with no quotation marks: each lasts to the end of its sentence.
_SUPPOSED = re.compile(
    r"(?:(?:^|(?<=[.!?\n])) *+(?:if (?!i\b|we\b|anything|forced|pressed)|"
    r"(?:for example|for instance|in general),(?=[^.!?\n]{0,80}\b(?:may|might|can|could|would)\b))"
    r"|\b(?:reads|says|said): ++(?=\w))[^.!?\n]*+"
)
_LIST = re.compile(r"§++(?:(?:[ ,/'、和或与]|\b(?:and|or|nor|maybe|perhaps)\b)++§++)*+")
_DENIAL_AFTER = re.compile(
    r"\s*+(?:\?(?!\s*+yes\b)|:\s*+(?:no|none|unlikely)\s*+(?:$|[.,;\n])"
    r"|(?:, (?:such as|like) [^,.\n]{1,40}, )?(?:is|are|seems?|can be|does|do|would) ?"
    r"(?:all |both |clearly |entirely )?(?:not\b|n't|unlikely|absent|missing|ruled out|excluded|wrong|incorrect)"
    r"|değil|نہیں|नहीं|(?:では|じゃ|く)(?:ない|ありません)|[가이지]? ?(?:아니|아닙|않)"
    r"|吗|不起来|的可能性?(?:很|较|极)?(?:低|小|不)|(?:的?情绪)?[并都均]?(?:不明显|不符合|不存在|不太可能|可以排除))"
)

# These see `plain` text as it is.
_COURTESY = re.compile(
    r"\bi(?:'m| am|'d be|'ll be| would be| will be) (?:very |more than )?(?:afraid|happy|sad|not confident|confident)\b"
    r"|\b(?:sadly|happily),|\bhappy to (?:help|assist)\b|很(?:高兴|开心)(?:能|为|帮)"
)
_MEDIA = r"(?:audio|videos?|clips?|recordings?|files?|images?|attachments?|media|footage)"
_REFUSAL = re.compile(
    # The first line only passes quickly over the words that begin none.
    r"\W(?=can|una|no|won|imp|ins|i[ ']|ther|ple|for|cou|with|har|dif|aud|vid|cli|rec|fil|ima|att|med|foo)"
    r"(?:(?:cannot|can't|unable to|not able to|won't|not possible to|impossible to|no way to) "
    r"(?:\w+ )?(?:determine|tell|judge|assess|infer|identify|classify|analy[sz]e|assist|help (?:you )?with|answer)\b"
    r"(?! (?:exactly |for (?:sure|certain)|with certainty|why|what (?:he|she|they)))"
    r"|can(?:not|'t) be determined|(?:not enough|insufficient) (?:information|context)"
    r"|i(?:'m| am)? (?:cannot|can't|unable to|not able to|do not|don't|did not|didn't|have not|haven't|have no) "
    rf"(?:(?!in |of )\w+ ){{1,6}}{_MEDIA}\b"
    rf"|no {_MEDIA} (?:file |clip )?(?:was|is|has|came|attached|provided)|there(?:'s| is| was) no {_MEDIA}\b"
    rf"|{_MEDIA} (?:did not|didn't|failed to|was not|wasn't|is not|isn't) (?:load|come|play|attached|provided)"
    rf"|(?:please|forgot to|(?:could|can) you) (?:provide|upload|send|share|attach|describe) (?:\w+ ){{0,3}}{_MEDIA}"
    rf"|without (?:\w+ ){{0,3}}{_MEDIA}\b|(?:hard|difficult) to (?:say|tell|determine)\b)"
)
_REFUSAL_IN_CHINESE = re.compile(
    "(?:无法|無法|不能)(?:直接|准确)?(?:判断|确定|识别|分析|收听|听|观看|查看|访问|处理)|没有?收到|未收到|请(?:上传|提供)"
)
_IN_GENERAL = re.compile(
    r"\b(?:in general|generally|typically|usually|often|for (?:example|instance)|such as)\b|一般|通常|例如|比如"
)
_COMMITS = re.compile(
    r"\b(?:based on|going by|judging|from the (?:text|transcript|words|context)|guess|likely|probably|answer is|"
    r"i(?: would|'d| will|'ll)? (?:say|choose|pick|go with|lean)|(?:speaker|person|she|he|they|it|words|text|"
    r"transcript|face|tone|voice|emotion) (?:is|are|sounds?|seems?|looks?|appears?|suggests?|expresses))\b"
    r"|根据|推测|从.{1,8}看"
)
_CONTRAST = re.compile(r"\b(?:but|however|while|although|though|still|overall|therefore)\b|但|不过")
_MODAL = re.compile(r"\b(?:can(?!'t)|could|may|might|would|if)\b|可以|会")

_SINGLY_QUOTED = r"(?:[^'‘’\n]|(?<=\w)['’](?=\w))*+['’](?!\w)"
_QUOTE = re.compile(rf""""[^"\n]*+"|“[^“”]*+”|「[^「」]*+」|'(?<!\w'){_SINGLY_QUOTED}|‘(?<!\w‘){_SINGLY_QUOTED}""")
_SPEAKS = re.compile(
    r"(?:\b(?:says|said|saying|shouts|whispers|utters|repeats|(?<!in a )words?|phrase|line)"
    r"|(?<!来)[说說喊]着?)[ ,:：]*$",
    re.IGNORECASE,
)
_DEGREE = re.compile(r"very|quite|deep|mild|\w+ly|and|or")
_SENTENCE = re.compile(r"\s*+((?:[^.!?。！？\n]++|[.!?](?=\S))*+[.!?。！？]?)")


def sentences(text: str) -> list[str]:
    return [part for part in _SENTENCE.findall(text) if part]


def refuses(text: str) -> bool:
    words = " " + plain(text)
    return bool(_REFUSAL.search(words) or (not words.isascii() and _REFUSAL_IN_CHINESE.search(words)))


def own_view(text: str, choices: Sequence[str]) -> str:
    """`text` without quoted speech. Where the model says that it cannot tell, only what it then commits to."""
    text = _QUOTE.sub(lambda quote: "…" if _is_speech(quote, choices) else quote[0], text.strip())
    if not refuses(text):
        return text
    return "\n".join(part for part in sentences(text) if whole_label(part, choices) or _commits(plain(part)))


def _commits(sentence: str) -> bool:
    goes_on = _CONTRAST.search(sentence) and not _MODAL.search(sentence)  # "I can't hear it, but the smile shows joy"
    return bool(goes_on or _COMMITS.search(sentence)) and not _IN_GENERAL.search(sentence)


def _is_speech(quote: re.Match[str], choices: Sequence[str]) -> bool:
    """Quotation marks may also stand around a label, or around the whole answer."""
    if len(quote[0]) >= len(quote.string) - 1:
        return False
    if _SPEAKS.search(quote.string[max(quote.start() - 20, 0) : quote.start()]):
        return True
    words = plain(quote[0])
    found = mentions(words, choices)
    only_labels = found and all(map(_DEGREE.fullmatch, re.findall(r"\w+", _skeleton(words, found))))
    return not only_labels and not whole_label(words, choices)


def asserted(text: str, choices: Sequence[str], several: bool) -> list[str]:
    """The labels that `text` puts forward, in order: not those that it denies, nor an echo of the choices."""
    if label := whole_label(text, choices):
        return [label]
    text = _COURTESY.sub(",", plain(text)).replace("毫无疑问", ",")
    found = mentions(text, choices)
    if not found:
        return []
    skeleton, denied = _skeleton(text, found), bytearray(len(text))
    for scope in (*_DENIAL.finditer(skeleton), *_SUPPOSED.finditer(skeleton)):
        denied[scope.start() : scope.end()] = b"\1" * len(scope[0])
    labels: list[str] = []
    remaining = found[::-1]
    for listed in _LIST.finditer(skeleton):
        members = []
        while remaining and remaining[-1][0] < listed.end():
            members.append(remaining.pop())
        if not several and len(choices) > 2 and {label for _, _, label in members} == set(choices):
            continue
        if _DENIAL_AFTER.match(skeleton, listed.end()):
            # "anger and fear are absent" denies both; "sad, anger is absent" only the last.
            members = [] if re.search(r"and|or|[、和或与/]", listed[0]) else members[:-1]
        standing = [label for start, _, label in members if not denied[start]]
        if standing and several and re.search(r"\bn?or\b|或", listed[0]):
            return []
        labels += standing
    return list(dict.fromkeys(labels))


def _skeleton(text: str, found: list[Mention]) -> str:
    pieces, done = [], 0
    for start, end, _ in found:
        if start >= done:  # two labels can share their place
            pieces += [text[done:start].replace("§", " "), "§" * (end - start)]
            done = end
    return "".join(pieces) + text[done:].replace("§", " ")
