"""The English words that the ranker reads as cues. Text in another language has none, and is ranked without them."""

from byheart.common.terms import terms

MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}  # the month that each begins in
UNITS = {"day": 1, "week": 7, "month": 30, "year": 365}
COUNTS = {"a": 1, "couple": 2, "few": 3} | {
    word: count
    for count, word in enumerate(("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"), 1)
}

_WORDS = {
    # Left out of a query's terms, unless it has no others
    "common": """a about after again all also am an and any are as at be been before being both but by can could d did
        do does doing don for from had has have having he her here hers him his how i if in into is it its just ll m me
        my no not of on or other our out over please re s she should so some such t than that the their them then there
        these they this those to too up ve very was we were what when where which while who whom why will with would
        yes you your 0""",
    # They shape a question, and its answer seldom holds them
    "framing": """many much often ago kind type mention recently currently total happen most ever likely remind remember
        last past between during since""",
    # A message of nothing else needs no notes
    "filler": "ok okay thanks thank hello hi hey continue go ahead sounds good great try sure yeah yep fine proceed",
    "self": "i my me",
    "people": "i my we our they their them he his she her user",
    "you": "you your",
    "question": "?",
    "time": f"yesterday today tonight tomorrow ago last next recently week weekend month year {' '.join(WEEKDAYS)}",
    "number": "0 two three four five six seven eight nine ten twice second third",
    "change": """now moved switched changed anymore started stopped quit dropped replaced
        migrated upgraded renamed adopted promoted rewritten postponed took bought sold gave""",
}
CUES = {name: frozenset(terms(words)) for name, words in _WORDS.items()}

ASKS_WHEN = r"^when\b|\bhow long\b|\bhow many (day|week|month|year)|\b(what|which) (year|month|day|date)\b"
ASKS_AMOUNT = r"\bhow (many|much|long|old|often)\b"
