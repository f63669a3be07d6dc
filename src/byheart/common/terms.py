"""Text to search terms. What `encode_terms` returns is stored, so these rules are a frozen format."""

import re
import struct
import threading
import unicodedata
import zlib
from functools import lru_cache

import Stemmer

from byheart.common.entries import Source

_HAN = "\u3400-\u9fff\U00020000-\U0003ffff"
# Thai, Lao, Burmese, Khmer, kana and Hangul, whose words run together or carry their particles.
_UNSPACED = f"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc\uac00-\ud7a3{_HAN}"
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # \w leaves out their vowel signs
_WORD = rf"[^\W{_UNSPACED}{_INDIC}]{{1,64}}"
_TOKEN = re.compile(rf"{_WORD}(?:[-./:@]{_WORD}){{0,7}}(?:\+\+|#)?|[{_UNSPACED}]+|[{_INDIC}]{{1,64}}|\?")
_SEAM = re.compile(r"[-./:@_+#]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_IDEOGRAPH = re.compile(f"[{_HAN}]")
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u064b-\u0652]")
_STROKES = str.maketrans("đłøħı", "dlohi")

# Forms that a stemmer cannot join: a question says "buy" where the answer says "bought".
_IRREGULAR = """become became, begin began begun, break broke broken, bring brought, build built, buy bought,
    catch caught, child children, choose chose chosen, come came, draw drew drawn, drive drove driven, eat ate eaten,
    feel felt, find found, fly flew flown, get got gotten, give gave given, go went gone goes, grow grew grown,
    hear heard, hold held, keep kept, lose lost, make made, meet met, pay paid, ride rode, run ran, say said,
    see saw seen, sell sold, send sent, sing sang, speak spoke spoken, spend spent, swim swam, take took taken,
    teach taught, tell told, think thought, throw threw thrown, wear wore, win won, write wrote written"""
_BASE_FORMS = {form: forms[0] for forms in map(str.split, _IRREGULAR.split(",")) for form in forms}

_stemmer = Stemmer.Stemmer("english", 0)
_stemmer_lock = threading.Lock()


def encode_terms(source: Source) -> bytes:
    """The terms of the label and then of the text, in order, as little-endian 32-bit numbers."""
    found = terms(f"{source.label}\n{source.text}")
    return struct.pack(f"<{len(found)}I", *found)


def terms(text: str) -> list[int]:
    """The CRC-32 of each term, in order. Common words and question marks stay, as the ranker reads them as cues."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    found: list[int] = []
    for token in _TOKEN.findall(text):
        found += _word_terms(token) if token.isascii() or not _IS_UNSPACED.match(token) else _pair_terms(token)
    return found


@lru_cache(maxsize=16384)
def _word_terms(token: str) -> tuple[int, ...]:
    """A word gives its stem. An identifier gives itself and the stems of its pieces. Any digit adds the term "0"."""
    pieces = [piece.casefold().translate(_STROKES) for piece in _SEAM.split(token)]
    whole = [token.casefold().translate(_STROKES)] if len(pieces) > 1 else []
    with _stemmer_lock:
        stems = _stemmer.stemWords(whole + [_BASE_FORMS.get(piece, piece) for piece in pieces])
    if any(map(str.isdigit, token)):
        stems.append("0")
    return tuple(zlib.crc32(stem.encode()) for stem in stems if stem)


def _pair_terms(run: str) -> list[int]:
    """Each pair of neighbours, and each ideograph, since one alone can be a word."""
    pairs = [run[i : i + 2] for i in range(len(run) - 1)]
    return [zlib.crc32(term.encode()) for term in (pairs + _IDEOGRAPH.findall(run) or [run])]
