"""The English words that the ranker reads as cues. Text in another language has none, and is ranked without them."""

from byheart.search.terms import terms

MONTHS = "january february march april may june july august september october november december"
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"

_WORDS = {
    "common": """? a about after again all also am an and any are as at be been before being both but by can could d did
        do does doing don for from had has have having he her here hers him his how i if in into is it its just ll m me
        my no not of on or other our out over please re s she should so some such t than that the their them then there
        these they this those to too up ve very was we were what when where which while who whom why will with would
        yes you your""",
    "self": "i my me we our",
    "other": "you your",
    "question": "?",
    "time": f"yesterday today tonight tomorrow ago last next recently week weekend month year since {WEEKDAYS}",
    "change": "now moved switched changed longer anymore instead new currently",
}
CUES = {name: frozenset(terms(words)) for name, words in _WORDS.items()}
