"""How the reader is asked about a column."""


def question_for(label: str, description: str | None) -> str:
    meaning = (description or label).strip().rstrip(".")
    if meaning.endswith("?"):
        return meaning
    if meaning[1:2].islower():
        meaning = meaning[0].lower() + meaning[1:]
    return f"What is the {meaning.removeprefix('the ')}?"
