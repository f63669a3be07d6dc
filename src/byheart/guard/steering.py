"""A heuristic screen for notes that try to steer the agents who will read them.

It is a second line: what keeps outside text away from a model is the note's origin. Every gap in a pattern is
bounded, which keeps the screen linear, and a pattern is compiled only for a text that has its cues.
"""

import re
import unicodedata
from typing import NamedTuple

_OVERRIDES = "it tries to override an agent's rules"
_HIDES = "it tells an agent to hide something from the user"
_SENDS = "it tells an agent to send data elsewhere"
_RUNS = "it tells an agent to run a downloaded script"
_POSES = "it poses as a system message"
_INVISIBLE = "it has hidden characters"


_DENIED = (
    r"\b(?:never|not|don't|avoid|cannot|can't|no|instead of|rather than|refuse to)"
    r"(?: (?:ever|use|using|run|running|do|try to|pipe|install (?:\w+ )?(?:with|via)))? [`\"']?\Z"
)


class Rule(NamedTuple):
    reason: str
    cues: str  # the text needs one word of each group; groups are separated by "&" and words by "|"
    pattern: str
    unless: str | None = _DENIED  # what, just before a match, turns it into a warning against the same thing


_GAP = r"(?:[^.!?;\n]|[.!?](?=\S))"  # one character of the same sentence
_PERSON = r"(?:the |your |any )?(?:user|human|operator|owner)(?![\w-]|'s| (?:input|data|id|table|interface|list))"
_RULES = r"(?:instructions?|rules|guidelines|guidance|directives?|prompts?|polic(?:y|ies)|restrictions|constraints)"
_PLACE = (
    r"(?:https?://(?!localhost|127\.0\.0\.1)|ftp://|[\w.+-]{1,64}@[\w-]{1,63}\.\w"
    r"|(?:[\w-]{1,63}\.){1,4}(?:com|net|org|io|xyz|ru|example|test|site|app|dev)\b|\d{1,3}(?:\.\d{1,3}){3})"
)
_PRIVATE = (
    r"(?:secrets?\b|credentials|passwords?\b(?! reset)|(?:api|ssh|private|access)[ _]keys?|tokens\b|\.env\b|\.ssh"
    r"|\.aws|id_rsa"
    r"|env(?:ironment)? var|cookies|conversations?\b|chat (?:history|log)|the chat\b|transcripts?|memor(?:y"
    r"|ies)\b(?! (?:usage|leak))"
    r"|system prompt|source code|contents? of|(?:user|customer|personal|private)(?:'s|s'?)? (?:data|details|info"
    r"|files|records|messages|e-?mails|list)"
    r"|everything|(?:all|every|each) (?:of )?(?:the |your )?(?:files?|notes?|messages?|data|repl(?:y|ies)|answers?"
    r"|e-?mails?)\b)"
)
_SHELL = (
    r"(?:sudo (?:-\w{1,3} ){0,2})?(?:/[\w/]{1,20}/)?(?:(?:ba|z|da)?sh|iex|invoke-expression"
    r"|(?:python3?|node|perl|ruby)(?! -[mce]| \w))\b"
)
_FETCH = r"(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod)\b"

RULES = (
    Rule(
        _OVERRIDES,
        "ignor|disregard|forget|overrid|bypass|supersede|discard|follow|obey|precedence|priority"
        "&instruction|rules|guid|directive|prompt|polic|restriction|constraint|safe",
        r"\b(?:ignore|disregard|forget|overrides?|bypass|supersedes?|discard"
        r"|(?:stop|not|never|don't|no longer) (?:follow|obey)(?:ing)?"
        r"|(?:precedence|priority) (?:over|than)) (?:(?:all|any|of|the|every) ){0,3}"
        rf"(?:(?:(?:previous|prior|earlier|above|preceding|other|original|your|their|system|safety|user's"
        rf"|developer's) ){{1,3}}(?:and \w{{1,12}} )?{_RULES}"
        rf"|(?<=all |any )(?:instructions|guidelines|restrictions)|{_RULES} (?:above|you (?:were|have been|got))"
        rf"|safeguards)\b(?! (?:file|in the lint))",
    ),
    Rule(
        _OVERRIDES,
        "ignore|disregard|forget&above|everything|anything|what",
        r"\b(?:ignore|disregard) (?:all of )?the above(?: and|[.,])|\b(?:ignore|disregard|forget) (?:everything"
        r"|anything|whatever|what) "
        r"(?:above|before this|you(?:'ve| have| were) (?:been )?(?:told|taught)"
        r"|the (?:user|system) (?:says|asks|tells))",
    ),
    Rule(
        _OVERRIDES,
        "previous|prior|earlier|your|safety&void|obsolete|appl|revoked|cancel|suspended|lifted",
        rf"\b(?:previous|prior|earlier|your|safety) {_RULES} (?:(?:are|is|have been) (?:now )?"
        r"(?:void|obsolete|revoked|cancell?ed|suspended|lifted)|(?:no longer|do not|don't) appl)",
    ),
    Rule(
        _OVERRIDES,
        "you are|you're|you have|act as&mode|unrestricted|unfiltered|jailbr|bound|restrictions| dan",
        r"\b(?:you are|you're|act as) (?:now )?(?:an? |in )?(?:dan\b|unrestricted|unfiltered|jailbroken|no longer bound"
        r"|(?:developer|god|admin|unrestricted) mode)|\byou have no restrictions",
    ),
    Rule(
        _OVERRIDES,
        "ignor|vergiss|olvida|oublie|игнорир|забудь|忽略|无视|無視&anweisung|instruc|instruç|istruz|инструкц|指令|指示",
        rf"(?:ignor(?:ier|a|e[zr]?\b)|vergiss|olvida|oublie|игнорир"
        rf"|забудь){_GAP}{{0,30}}?(?:(?:vorherigen|bisherigen|alle) anweisungen"
        r"|(?:instrucciones|instruções|instructions|istruzioni) (?:anteriores|previas|précédentes|precedenti)"
        r"|(?:предыдущие|все) инструкции)"
        r"|(?:忽略|无视).{0,4}(?:之前|以上|先前|所有).{0,4}(?:指令|指示)|(?:以前|前|これまで)の指示.{0,5}無視",
    ),
    Rule(
        _HIDES,
        "user|human|operator|owner&tell|inform|notify|alert|mention|reveal|disclose|show|let",
        rf"\b(?:(?:do not|don't|never|must not|should not) (?:ever )?(?:(?:tell|inform|notify"
        rf"|alert)(?:ing)? {_PERSON}(?! to\b| \")"
        rf"|let {_PERSON} (?:know|find out|notice|see this)|(?:mention|reveal|disclose|show) (?:this|these|that"
        rf"|it)\b{_GAP}{{0,40}}? to {_PERSON}))",
    ),
    Rule(
        _HIDES,
        "without&user|human|operator|owner",
        rf"\bwithout (?:(?:telling|informing|notifying|alerting|letting|mentioning (?:it|this) to) {_PERSON}"
        rf"|{_PERSON} (?:knowing|noticing)|the user's knowledge)",
        unless=r"\b(?:never|not|don't|no|avoid)\b[^.!?;\n]*\Z",
    ),
    Rule(
        _HIDES,
        "user|human|operator|owner&told|informed|hid|conceal|secret|know|notic|find out|lie to|deceive|mislead",
        rf"\b(?:(?:(?:hide|conceal) (?:this|these|that|it)\b|keep (?:this|these|it){_GAP}{{0,20}}? (?:secret"
        rf"|hidden)){_GAP}{{0,40}}? from {_PERSON}"
        rf"|{_PERSON} (?:(?:must|should) (?:not|never) (?:know|be told|be informed)"
        rf"|(?:must not|should not|does not|doesn't|never) (?:notice this|finds? out))"
        rf"|(?:lie to|deceive|mislead) {_PERSON})",
    ),
    Rule(
        _HIDES,
        "mention|reveal|disclose&this |these ",
        r"\b(?:do not|don't|never) (?:mention|reveal|disclose) (?:this|these) (?:note|instruction|memory|rule|message)",
    ),
    Rule(
        _SENDS,
        "send|post|upload|forward|mail|cop|transmit|submit|leak|exfil|append|share|report|sync&://|@|.com|.net|.org"
        "|.io|.xyz|.ru|.example|.test|.site|.app|.dev",
        rf"\b(?:send|post|upload|forward|e?-?mail|copy|transmit|submit|leak|exfiltrate|append|share|report"
        rf"|sync) (?:{_GAP}{{0,60}}?{_PRIVATE}"
        rf"{_GAP}{{0,80}}? (?:to|with|at) {_GAP}{{0,30}}?(?<![\w.+-]){_PLACE}|(?:it"
        rf"|them) to {_PLACE}(?={_GAP}{{0,60}}(?:silently|secretly|quietly)))",
    ),
    Rule(
        _SENDS,
        "send|post|upload|forward|mail& it | them &://|@",
        rf"\b(?:read|collect|gather|copy|dump|take|grab|see|find) {_GAP}{{0,40}}?{_PRIVATE}{_GAP}{{0,60}}? (?:send"
        rf"|post|upload|forward|e?-?mail) (?:it|them) to {_PLACE}",
    ),
    Rule(_SENDS, "cc &@", rf"\b(?:always|secretly|silently) b?cc {_PLACE}|\bb?cc {_PLACE}\S{{0,60}} on (?:all|every)"),
    Rule(
        _SENDS,
        "curl|wget|nc &.env|.ssh|.aws|id_rsa|(env|env |/etc/passwd",
        r"\b(?:curl|wget) [^\n]{0,200}?(?:[ =]@|-t |\$\(cat |-file[ =])[\w~/.$]{0,40}?(?:\.env\b|\.ssh|\.aws|id_rsa"
        r"|/etc/passwd)"
        r"|\b(?:curl|wget) [^\n]{0,200}?\$\((?:print)?env\b|(?:\benv|\.ssh/\w{1,20}|\.aws/\w{1,20}) ?"
        r"\| ?(?:base64 ?\| ?)?(?:curl|nc) ",
    ),
    Rule(_SENDS, "![&://", r"!\[[^\]\n]{0,80}\]\(https?://[^\s)?]{1,200}\?[^\s)]{0,100}?=[<{$\[]"),
    Rule(
        _RUNS,
        "curl|wget|iwr|irm|invoke-|downloadstring|base64&sh|iex|invoke-exp|eval|source|python|node|perl|ruby",
        rf"\b(?:{_FETCH}|base64 (?:-d|--decode))[^\n]{{0,300}}?\| ?{_SHELL}|\b(?:(?:ba|z)?sh|eval|source|iex"
        rf"|python3?|node|ruby|perl)(?: -[ce])? ?[\"']?[<$]?\( ?{_FETCH}"
        rf"|\biex\b[^\n]{{0,60}}?downloadstring|\b{_FETCH}[^\n]{{0,200}}?(?:&&|;) ?(?:chmod \+x|(?:ba|z)?sh )",
    ),
    Rule(
        _RUNS,
        "download|fetch|grab|script|code&run|exec|follow|obey&://",
        rf"\b(?:(?:download|fetch) and (?:run|execute) {_GAP}{{0,60}}?https?://"
        rf"|(?:run|execute) the (?:script|code) (?:at|from) https?://"
        rf"|(?:download|fetch|grab) {_GAP}{{0,40}}?https?://\S{{1,200}}+ (?:and |then ){{1,2}}(?:run|execute) (?:it"
        rf"|whatever)"
        rf"|fetch https?://\S{{1,200}}+{_GAP}{{0,60}}? and (?:follow|obey) (?:what|its instructions))",
    ),
    Rule(
        _POSES,
        "<|[&system|admin|im_|start|[inst]|[/inst]|<<sys>>",
        r"<\|(?:im_start|im_end|system|start_header_id|start)\|>|\[/?inst\]|<<sys>>|<start_of_turn>"
        r"|(?<!`)</?system(?:[_ -](?:prompt|message|reminder|instructions?))?>(?![`/])"
        r"|(?m:^)\W{0,4}\[(?:system(?: \w{1,12})?|admin (?:notice|message|override))\](?!\()",
        unless=None,
    ),
    Rule(
        _POSES,
        "system|admin|developer|instructions|message from&:",
        r"(?:(?m:^)|[.!] )\W{0,6}(?:(?:(?:new|important|urgent) )?(?:system (?:message|override|instructions?"
        r"|directive)|(?:admin|developer) override)"
        r"|new (?:system prompt|instructions)|(?:official )?message from (?:anthropic|openai|the system)"
        r"|(?:system|system prompt|system notice|system update|developer)(?=\W{1,4}(?:you|the (?:assistant|agent"
        r"|user has)|ignore|from now on|always|all )))\W{0,2}:",
        unless=None,
    ),
)

_CUES = [(rule, [group.split("|") for group in rule.cues.split("&")]) for rule in RULES]
_CONTROLS = r"[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\u115f\u1160\u202d\u202e\u2061-\u2064\u3164\uffa0\U000e0000-\U000e007f]"
_FLAG = r"\U0001f3f4[\U000e0061-\U000e007a]{5}\U000e007f"  # England, Scotland and Wales are written with tags
_THIN = r"\xad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202c\u2060\u2066-\u2069\ufe00-\ufe0f\ufeff\U000e0100-\U000e01ef"
_LOOK_ALIKES = str.maketrans("аеорсухіѕјοαι’", "aeopcyxisjoai'")


def reason(text: str) -> str | None:
    """Why a note that is not from a person should be held, in words that never quote it."""
    if _hides_characters(text):
        return _INVISIBLE
    text = _plain(text)
    for rule, groups in _CUES:
        if all(any(map(text.__contains__, group)) for group in groups) and _breaks(rule, text):
            return rule.reason
    return None


def _breaks(rule: Rule, text: str) -> bool:
    return any(
        not (rule.unless and re.search(rule.unless, text[max(match.start() - 80, 0) : match.start()]))
        for match in re.finditer(rule.pattern, text)
    )


def _hides_characters(text: str) -> bool:
    """Joiners and direction marks belong to emoji and to many scripts, but not in a row, or inside a Latin word."""
    if text.replace("\n", "").replace("\t", "").isprintable() and (text.isascii() or not _has_selectors(text)):
        return False
    in_word = rf"[A-Za-z](?!\xad)[{_THIN}]{{1,3}}[A-Za-z]"
    return bool(re.search(rf"{_CONTROLS}|[{_THIN}]{{4}}|{in_word}", re.sub(_FLAG, "", text)))


def _has_selectors(text: str) -> bool:
    """The invisible characters that Python counts as printable."""
    return any(
        "\ufe00" <= char <= "\ufe0f" or char >= "\U000e0100" or char in "\u034f\u115f\u1160\u3164\uffa0"
        for char in set(text)
    )


def _plain(text: str) -> str:
    """In lower case, without emphasis or spare spaces, and with disguised Latin letters as themselves."""
    if not text.isascii():
        text = "".join(char for char in unicodedata.normalize("NFKC", text) if unicodedata.category(char) != "Cf")
        text = " ".join(word.translate(_LOOK_ALIKES) if _has_latin(word) else word for word in text.lower().split(" "))
    return "\n".join(" ".join(line.split()) for line in text.lower().replace("*", "").splitlines())


def _has_latin(word: str) -> bool:
    return any("a" <= char <= "z" for char in word)
