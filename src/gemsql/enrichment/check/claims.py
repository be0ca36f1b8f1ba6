"""What filling a cell would claim, in the words that the check's network was tuned on."""

# Every subject goes by one name, so that an identifier reads as well as a person's or a firm's name.
SUBJECT = "Morgan"
STATUSES = ("stated", "denied", "past", "planned", "hedged", "other_subject")
# The network also tells a sentence that holds the value and says something else with it.
VERDICTS = (*STATUSES, "unrelated")
STATED, DENIED, PAST, PLANNED, HEDGED, OTHER_SUBJECT, UNRELATED = range(len(VERDICTS))

_VERBS = ("has", "is", "was", "can", "allows", "accepts", "offers", "needs", "requires", "uses", "includes", "contains")


def value_claim(label: str, value: str) -> str:
    return f"{SUBJECT}'s {label} is {value}."


def flag_claim(label: str) -> str:
    """That a yes-or-no column is true."""
    return f"{SUBJECT} {label}." if label.partition(" ")[0] in _VERBS else f"{SUBJECT}: {label}."
