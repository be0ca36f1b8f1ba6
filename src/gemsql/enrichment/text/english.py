"""The little that the default method knows about English: words that belong to no domain."""


def _words(text: str) -> list[str]:
    return text.split()


FUNCTION_WORDS = {
    "determiner": """a an the this that these those some any each every all both either another
        other others such certain several many much more most few fewer less various your their its
        his her our my no""",
    "conjunction": "and or nor and/or",
    "of": "of",
    "preposition": """in on at to for with from by into onto through throughout during after before
        between among around about over under above below within without against along across near
        via per upon up down out off behind towards toward beyond than due except despite""",
    "introducer": """as like include includes including included called named known namely e.g i.e
        eg especially particularly using""",
    "auxiliary": """is are was were be been being am has have had having do does did can could may
        might must shall should will would cannot can't don't doesn't didn't isn't aren't wasn't
        weren't won't hasn't haven't it's""",
    "clause": """it they them he she him we us you i me one who whom whose which what when where why
        how while whether if because since although though but so then thus hence therefore however
        there here also not only very too just often usually sometimes generally typically commonly
        mostly mainly rarely always never even still already yet again well etc unless until once
        neither itself themselves yourself someone anyone something""",
}

# Examples of what is not a value. Words that mean something like them count as well.
VERBS = _words("""
    make makes made take takes taken give gives given get gets got go goes went come comes came become becomes
    became use uses used find finds found show shows shown see seen need needs needed help helps lead leads led
    occur occurs happen happens appear appears seem seems begin begins began start starts started provide provides
    provided offer offers offered require requires required involve involves allow allows contain contains consist
    consists depend depends vary varies mean means refer refers remain remains keep keeps tend tends try ask asks
    said says told think thought consider considered recommend recommended suggest suggests advised describe
    described develop develops developed produce produces produced affect affects affected cause causes caused
    result results increase increases reduce reduces improve improves determine confirm identify indicate indicates
    perform performed done follow follows followed based related associated characterized classified reported
    receive received look looks work works bring brings put set know want designed built sold located joined opened
    lives
""")
QUALIFIERS = _words("""
    common rare main major minor important possible likely necessary available different similar same specific
    particular general usual typical normal good better best great new first second third last next early later long
    short large small high low simple easy effective useful able following present additional further whole overall
    serious appropriate proper exact unknown clear quickly easily directly frequently normally approximately nearly
    almost eventually gradually completely currently recently two three four five ten
""")
ABSTRACT_NOUNS = _words("""
    thing things way ways time times day days week weeks month months year years people person individual
    individuals case cases type types kind kinds form forms part parts number amount level levels example examples
    reason reasons fact factor factors effect effects feature features sign signs option options method methods
    process step steps stage group area place world information description overview introduction summary details
    term name purpose need use result range variety situation order role chance majority presence period
""")

# Words that deny what follows them, what precedes them, and that end a denial's reach.
DENIES_NEXT = (
    r"not|no|never|neither|nor|without|cannot|\w+n['’]t|lacks?|lacking|den(?:y|ies|ied)|unlike"
    r"|free (?:of|from)|rather than|instead of|absence of|negative for|rul(?:ed|es) out"
)
FALSE_DENIALS = (
    r"not (?:only|just|limited to|least|uncommon|unusual)|no (?:more|less|fewer|later) than"
    r"|no(?=\.? ?[#:]?\s?\d)|no doubt"
)
DENIES_PREVIOUS = (
    r"-free\b|\s(?:(?:is|are|was|were|has|have|had|does|do|did|will|should|must)"
    r"(?:n['’]t|\s+not|\s+never|\s+no longer)\s+(?:been\s+|be\s+)?"
    r"(?:an?|one|among|seen|present|found|observed|reported|occur|appear|used|included|available"
    r"|offered|supported|recommended|needed|required|involved|affected|typical|expected|help|work)"
    r"|(?:is|are|was|were|has been|have been)\s+(?:absent|ruled out|excluded|missing))\b"
)
ENDS_DENIAL = (
    r"but|however|although|though|yet|except|instead|whereas|while|because|so|only|just|which|who"
    r"|when|if|then|and (?:is|are|was|were|has|have|it|they|can|may|will|does|comes)"
)

MONTHS = _words("january february march april may june july august september october november december")

# Spellings of one unit on each line. Only their differences matter: nothing is ever converted.
UNITS = (
    "kg kilogram kilo", "g gram", "mg milligram", "lb lbs pound", "oz ounce", "tonne ton",
    "km kilometre kilometer", "m metre meter", "cm centimetre centimeter", "mm millimetre millimeter",
    "mile mi", "ft feet foot '", 'inch inches "', "yard yd", "acre", "hectare ha",
    "l litre liter", "ml millilitre milliliter", "gallon gal", "quart qt",
    "ms millisecond", "second sec", "minute min", "hour hr hrs h", "day", "week", "month", "year yr yrs",
    "kb kilobyte", "mb megabyte", "gb gigabyte", "tb terabyte", "hz hertz", "khz", "mhz", "ghz", "rpm",
    "w watt", "kw kilowatt", "mw megawatt", "wh", "kwh", "mah", "v volt", "amp ampere", "hp horsepower",
    "km/h kmh kph", "mph", "knot", "psi", "°c celsius", "°f fahrenheit", "° degree", "kcal calorie", "kj",
    "% percent pct", "$ usd dollar", "€ eur euro", "£ gbp", "¥ jpy yen", "cent",
)  # fmt: skip
MULTIPLIERS = _words("billion bn crore dozen hundred k lakh million mn thousand trillion")
NAME_FILLERS = _words("at count date in n no num number of on total year")
# Words that an encoder finds alike, and that name different numbers.
OPPOSITES = (
    "open close", "born birth died death", "start began begin end ended finish", "founded dissolved closed",
    "min minimum max maximum", "bought sold", "arrive arrival depart", "issued expire", "hired left retired",
    "width wide height high tall depth deep length long weight",
)  # fmt: skip
