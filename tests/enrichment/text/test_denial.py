"""Which words a sentence denies."""

import pytest

from gemsql.enrichment.text.denial import denied_characters
from gemsql.enrichment.text.tokens import TextTokens


@pytest.mark.parametrize(
    ("text", "denied"),
    [
        ("It does not cause fever.", True),
        ("It doesn’t cause cough, rash or fever.", True),
        ("It causes neither cough nor fever.", True),
        ("There is no sign of\nfever.", True),
        ("A cough without fever.", True),
        ("Patients are fever-free.", True),
        ("Unlike flu, fever is not a symptom.", True),
        ("Rash and fever were absent.", True),
        ("It does not cause rash but causes fever.", False),
        ("It does not cause rash. It causes fever.", False),
        ("It causes fever but not rash.", False),
        ("It causes fever and is not a danger.", False),
        ("It causes not only rash but also fever.", False),
        ("Signs include, but are not limited to, fever.", False),
        ("If it is not treated, it causes fever or rash.", False),
        ("Without treatment, fever and rash follow.", False),
        ("A rash with or without fever.", False),
        ("Ward No. 5 treats fever.", False),
        ("The fever is not severe.", False),
    ],
)
def test_denial(text, denied):
    tokens = TextTokens([text])
    assert denied_characters(tokens)[tokens.joined.index("fever")] == denied
