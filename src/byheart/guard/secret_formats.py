"""The table of secrets that are known by their form, whatever is said around them."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from byheart.guard import secret_values as values


class Rule(NamedTuple):
    """`pattern` is tried where one of `cues` starts a word, and is compiled only then.

    It goes on from the end of the cue. The secret is its first group that matched, or else the cue and all of the
    match. Only the last part of a pattern may be unbounded, which keeps a scan linear.
    """

    kind: str
    cues: str  # separated by "|"
    pattern: str
    accepts: Callable[[str], bool] = values.is_generated
    any_case: bool = False


_B62, _B64, _URL64, _HEX = "[A-Za-z0-9]", "[A-Za-z0-9+/]", "[A-Za-z0-9_-]", "[a-f0-9]"
_WORD = r"""["']?([^\s\0"']{1,200})"""
_PEM = (
    r"[A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)? ?-{4,5}(?:\s{1,20}[A-Za-z-]{4,20}: [^\n]{1,80}){0,4}"
    rf"""[\s"',>#+]{{0,40}}{_B64}{{16,}}+=*+(?:[\s"',>#]{{1,40}}[A-Za-z0-9+/=]{{16,}}+)*+"""
    r"""(?:(?:[\s"',>#]{1,40}[A-Za-z0-9+/=]{1,15}){0,2}[\s"',>#]{0,40}-{4,5} ?END [A-Z0-9 ]{11,40}-{4,5})?"""
)

RULES = (
    Rule("a private key", "-----BEGIN |---- BEGIN ", _PEM, values.has_key_body),
    Rule("a private key", "Private-Lines: ", rf"\d{{1,3}}\s{{1,4}}((?:\s{{0,4}}{_B64}{{20,}}+=*+)++)"),
    Rule("a private key", "AGE-SECRET-KEY-1", "[A-Z0-9]{50,}"),
    Rule("a private key", "LS0tLS1CRUdJTi", rf"{_B64}{{0,14}}(?:BQUklWQVRF|UFJJVkFUR|SSVZBVEUg){_B64}{{40,}}=*"),
    Rule("a byheart token", "byheart_", rf"{_URL64}{{2,1400}}?_{_HEX}{{48}}"),
    Rule("an Anthropic API key", "sk-ant-", rf"{_URL64}{{20,}}"),
    Rule("an OpenRouter API key", "sk-or-v1-", rf"{_HEX}{{32,}}"),
    Rule("an OpenAI API key", "sk-proj-|sk-svcacct-|sk-admin-|sk-None-", rf"{_URL64}{{20,}}"),
    Rule("an API key", "sk-", rf"(?:[a-z]{{2,8}}-)?{_B62}{{20}}{_URL64}*|lf-[a-f0-9-]{{36}}"),
    Rule("a Stripe key", "sk_live_|sk_test_|rk_live_|rk_test_|sk_org_", rf"{_B62}{{16,}}"),
    Rule("a webhook secret", "whsec_", rf"{_B64}{{24,}}=*"),
    Rule("an API key", "sk_", rf"{_B62}{{32,}}"),
    Rule("a GitHub token", "ghp_|gho_|ghu_|ghs_|ghr_|github_pat_", rf"[A-Za-z0-9_]{{30,}}+(?:\.{_URL64}{{20,}}+)*"),
    Rule(
        "a GitLab token",
        "glpat-|gldt-|glrt-|glptt-|glcbt-|gloas-|glagent-|glft-|glsoat-",
        rf"{_URL64}{{20,}}+(?:\.[a-z0-9]{{2}}\.[a-z0-9]{{9}}|\.[a-z0-9]{{9}}\b)?",
    ),
    Rule("an AWS access key", "AKIA|ASIA|ABIA|ACCA", rf"[A-Z0-9]{{16}}(?!{_B62})", values.is_filled_in),
    Rule("an Amazon Bedrock API key", "ABSK|bedrock-api-key-", rf"{_B64}{{60,}}=*"),
    Rule("a Google API key", "AIza", rf"{_URL64}{{35,}}"),
    Rule("a Google API key", "AQ.Ab", rf"{_URL64}{{40,}}"),
    Rule("a Google OAuth secret", "GOCSPX-|ya29.|1//0", rf"(?:[a-z]\.)?{_URL64}{{28,}}"),
    Rule("a Slack token", "xoxb-|xoxp-|xoxa-|xoxr-|xoxs-|xoxc-|xoxe-|xapp-", r"\d[A-Za-z0-9-]{20,}"),
    Rule("a Slack webhook", "hooks.slack.com/", r"(?:services|workflows|triggers)/([A-Za-z0-9/]{30,})"),
    Rule(
        "a Discord webhook", "discord.com/api/webhooks/|discordapp.com/api/webhooks/", rf"\d{{1,22}}/({_URL64}{{40,}})"
    ),
    Rule("a Hugging Face token", "hf_|api_org_", rf"{_B62}{{30,}}"),
    Rule("a Groq API key", "gsk_", rf"{_B62}{{40,}}"),
    Rule("an xAI API key", "xai-", rf"{_B62}{{40,}}"),
    Rule("a Perplexity API key", "pplx-", rf"{_B62}{{40,}}"),
    Rule("a Replicate token", "r8_", rf"{_B62}{{30,}}"),
    Rule("a Cerebras API key", "csk-", rf"{_B62}{{40,}}"),
    Rule("an NVIDIA API key", "nvapi-", rf"{_URL64}{{40,}}"),
    Rule("a Pinecone API key", "pcsk_", "[A-Za-z0-9_]{40,}"),
    Rule("a LangSmith API key", "lsv2_pt_|lsv2_sk_", "[a-f0-9_]{32,}"),
    Rule("a Tavily API key", "tvly-", rf"(?:dev-|prod-)?{_B62}{{24,}}"),
    Rule("an npm token", "npm_", rf"{_B62}{{36,}}"),
    Rule("a PyPI token", "pypi-AgE", rf"{_URL64}{{40,}}"),
    Rule("a RubyGems API key", "rubygems_", rf"{_HEX}{{48,}}"),
    Rule("a Docker token", "dckr_pat_|dckr_oat_", rf"{_URL64}{{24,}}"),
    Rule("a SendGrid API key", "SG.", rf"{_URL64}{{20,24}}\.{_URL64}{{39,}}"),
    Rule("a Resend API key", "re_", rf"{_B62}{{8}}_{_B62}{{24}}\b"),
    Rule("a Brevo API key", "xkeysib-", rf"{_HEX}{{64}}-{_B62}{{16}}"),
    Rule("a Twilio API key", "SK", rf"{_HEX}{{32}}\b"),
    Rule("a Shopify token", "shpat_|shpca_|shppa_|shpss_", "[a-fA-F0-9]{32,}"),
    Rule("a Square token", "sq0atp-|sq0csp-", rf"{_URL64}{{22,}}"),
    Rule("a DigitalOcean token", "dop_v1_|doo_v1_|dor_v1_", rf"{_HEX}{{64,}}"),
    Rule("a Cloudflare token", "cfut_|cfat_|cfk_", rf"{_B62}{{40,}}"),
    Rule("a Vercel token", "vcp_|vci_|vca_|vcr_|vck_", rf"{_B62}{{24,}}"),
    Rule("a Netlify token", "nfp_", rf"{_B62}{{36,}}"),
    Rule("a Fly.io token", "fm2_|fo1_", "[A-Za-z0-9+/_-]{40,}=*"),
    Rule("a Heroku API key", "HRKU-", rf"{_URL64}{{36,}}"),
    Rule("a Supabase key", "sbp_|sb_secret_", rf"{_URL64}{{30,}}"),
    Rule("a PlanetScale secret", "pscale_tkn_|pscale_pw_|pscale_oauth_", rf"{_URL64}{{32,}}"),
    Rule("a Databricks token", "dapi", rf"{_HEX}{{32}}(?:-\d)?"),
    Rule("a Vault token", "hvs.|hvb.|hvr.", rf"{_URL64}{{24,}}"),
    Rule("a Doppler token", "dp.pt.|dp.st.|dp.sa.|dp.ct.", rf"(?:[a-z0-9_-]{{2,35}}\.)?{_B62}{{40,}}"),
    Rule("a 1Password token", "ops_eyJ", "[A-Za-z0-9+/_-]{100,}=*"),
    Rule("a Pulumi token", "pul-", rf"{_HEX}{{40,}}"),
    Rule("a Tailscale key", "tskey-", rf"[a-z]{{3,8}}-{_B62}{{6,20}}-{_B62}{{20,}}"),
    Rule("a Grafana token", "glsa_|glc_", "[A-Za-z0-9+/_]{32,}=*"),
    Rule("a Sentry token", "sntrys_|sntryu_|sntrya_|sntryi_", "[A-Za-z0-9+/=_]{50,}"),
    Rule("a New Relic key", "NRAK-", "[A-Z0-9]{27,}"),
    Rule("a Postman API key", "PMAK-", "[a-f0-9-]{50,}"),
    Rule("an Atlassian token", "ATATT3|ATCTT3", "[A-Za-z0-9_=-]{60,}"),
    Rule("a Linear API key", "lin_api_|lin_oauth_", rf"{_B62}{{40,}}"),
    Rule("a Notion token", "ntn_|secret_", rf"{_B62}{{43,}}"),
    Rule("a Figma token", "figd_", rf"{_URL64}{{36,}}"),
    Rule("a JSON Web Token", "eyJ", rf"{_URL64}{{8,1000}}+\.(?:ey|ew|e30){_URL64}*+(?:\.{_URL64}++)?"),
    Rule("an access token", "bearer ", r" {0,3}([A-Za-z0-9._~+/|-]{11,}[A-Za-z0-9_+/-]=*)", values.is_token, True),
    Rule("a password", "basic ", rf"({_B64}{{8,}}+={{0,2}})", values.is_basic_login, True),
    Rule("an access token", "sig=|x-amz-signature=", "([A-Za-z0-9%+/_-]{40,}=*)", any_case=True),
    Rule("a password", "://", r"""[^\s\0:/"'?#]{0,100}:([^\s\0/"]{1,200})@[\w\[$]""", values.is_url_password),
    Rule(
        "a password",
        "curl ",
        rf"""[^\n]{{0,200}}?(?<= )(?:-u ?|--user[ =])["']?[^\s:]{{1,80}}:{_WORD}""",
        values.is_set,
    ),
    Rule("a password", "mysql|mariadb", rf"[^\n|;&]{{0,120}}? -p{_WORD}", values.is_set),
    Rule("a password", "sshpass -p", rf" ?{_WORD}", values.is_set),
    Rule("a password", "redis-cli ", rf"[^\n|;&]{{0,120}}?(?<= )-a {_WORD}", values.is_set),
    Rule("a password", "docker login |podman login |az login ", rf"[^\n|;&]{{0,120}}?(?<= )-p {_WORD}", values.is_set),
    Rule("a password", "identified by ", r"""['"]([^\n\0'"]{1,200})['"]""", values.is_set, True),
    Rule(
        "an access token",
        "cookie: ",
        r"[^\n]{0,200}?(?i:sess|sid|auth|token)[\w.-]{0,20}=([\w%+/.:=-]{16,})",
        values.is_token,
        True,
    ),
    Rule("an API key", "?appid=|&appid=", "([A-Za-z0-9+/_=-]{24,})", values.is_token),
    Rule("a Telegram bot token", ":AA", rf"(?<=[0-9]{{8}}:AA){_URL64}{{32,}}"),
)

_CARD_KIND = "a card number"  # the one form with no cue
_CARD = (
    r"[2-6](?<![\w./+#-].)[0-9]{3}(?:[0-9]{10,12}|([ \xa0-])(?:[0-9]{6}\1[0-9]{4,5}|[0-9]{4}\1[0-9]{4}\1[0-9]{4}))"
    r"(?![\w/]|[.-][0-9])"
)
_CARD_WORDS = (
    r"card|visa|amex|credit|debit|discover|pay|book|buy|charge|bill|\b(?:cc|pan)|karte|carte|tarjeta|cartão|карт|卡"
    r"|カード"
)

KINDS = frozenset({_CARD_KIND, *(rule.kind for rule in RULES)})
_CUES = [(cue, rule) for rule in RULES for cue in rule.cues.split("|")]


def scan(text: str, lowered: str) -> Iterator[tuple[str, int, int]]:
    """The kind, start and end of each secret that a rule knows."""
    for cue, rule in _CUES:
        searched = lowered if rule.any_case else text
        if cue in searched:
            yield from _after_cue(rule, cue, text, searched)
    if sum(map(text.count, "0123456789")) >= 14:
        yield from ((_CARD_KIND, *match.span()) for match in re.finditer(_CARD, text, re.ASCII) if _is_card(match))


def _is_card(match: re.Match[str]) -> bool:
    """One in ten long ids has a valid check digit, so digits that are not grouped need a word about cards."""
    before = match.string[max(match.start() - 60, 0) : match.start()].lower()
    is_id = re.search(r"(?:id|order|tracking|invoice|serial|imei|seed|ts|time|stamp)\W{0,4}(?:is |number )*\Z", before)
    return values.is_card(match[0]) and not is_id and bool(match[1] or not before or re.search(_CARD_WORDS, before))


def _after_cue(rule: Rule, cue: str, text: str, searched: str) -> Iterator[tuple[str, int, int]]:
    position = 0
    while (start := searched.find(cue, position)) >= 0:
        position = start + len(cue)
        before = text[start - 1 : start]
        if cue[0].isalnum() and before.isascii() and before.isalnum() and text[start - 3 : start - 2] != "%":
            continue
        if match := re.compile(rule.pattern).match(text, position):
            position = match.end()
            start, end = match.span(match.lastindex) if match.lastindex else (start, match.end())
            if rule.accepts(text[start:end]):
                yield rule.kind, start, end
