"""Guesses at the English grammar of predicates' names. A wrong one makes a phrase clumsy, never false."""

import re

_PREPOSITIONS = (
    "of|by|to|in|on|at|with|from|for|about|after|before|into|onto|through|over|under|above|below|near|beside"
    "|between|within|inside|behind|than|as|against|around|during"
)
PREPOSITION = re.compile(rf"\b({_PREPOSITIONS})$")
ADJECTIVE = re.compile(
    r"\w{3,}([^e]ed|ive|ous|ful|less|tic|ical|able|ible|borne|ular)|big|small|large|tall|short|long|wide|narrow"
    r"|thin|thick|heavy|light|dark|hot|cold|warm|wet|dry|fast|slow|strong|weak|flat|round|upright|open|old|new"
    r"|young|wild|red|green|blue|yellow|orange|brown|black|white|gr[ae]y|furry|hairy|smelly|hairless|fierce"
    r"|smart|lean|agile|timid|solitary|nocturnal|coastal|greater|larger|smaller|higher|lower|equal|same|bulbous"
)
# A name that ends in -s may be a plural or a verb. It is a verb if it is one of these, or ends as verbs do.
_VERBS = re.compile(
    r"(\w{2,}fect|\w{3,}(ate|ize|ise|ifie|duce|clude|tain|tract|rupt|vent|form|pend|tend"
    r"|pose|ceive|scribe|plie|quire)"
    r"|know|cite|own|use|like|love|hate|eat|feed|flow|flie|swim|walk|run|hop|dig|breathe|bark|live|work|play"
    r"|write|read|make|take|give|hold|join|rise|fall|circle|cause|drain|lead|follow|precede|support|touche"
    r"|cover|surround|treat|manage|teache|control|connect|meet|see|speak|sell|buy|border|serve|restrain|move"
    r"|pushe|pull|hunt|lay|grow|carrie|mention|help|need|want|exhibit|measure|assesse|analyze|diagnose"
    r"|influence)s|wrote|won|made|bought|sold|led|gave|took|can|cannot|was|were|is|isa|are|does"
)
# These have no passive: one "died in" a place, though one "is buried in" it.
_ACTIVE_PAST = re.compile(
    r"(act|appear|arriv|collaborat|compet|contribut|di|graduat|happen|liv|occurr|originat|participat|resid|starr"
    r"|studi|work)ed (in|at|on|from|with|for|to)\b"
)
# These verbs are nouns as they stand.
_EVENT = re.compile(
    r"rise|fall|flow|drop|increase|decrease|change|leak|shift|transfer|attack|return|push|pull"
)
_PARTICIPLE = re.compile(r"\w{2,}[^e]ed|born|known|made|written|built|held|found|given|taken|sold|shown|seen")
_WORD = re.compile(r"[^\W\d_]+")
_CAMEL_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_IRREGULAR = {"child": "children", "person": "people", "man": "men", "woman": "women", "foot": "feet"}


def split_words(name: str) -> list[str]:
    """
    >>> split_words("TopologicalNode12"), split_words("HVAC_zone")
    (['Topological', 'Node'], ['HVAC', 'zone'])
    """
    return _WORD.findall(_CAMEL_JOINT.sub(" ", name))


def lower(words: str) -> str:
    """A name as it is written inside a sentence. Short acronyms keep their capitals.

    >>> lower("TopologicalNode"), lower("CONTROL-TYPE"), lower("AHU fan"), lower("pH")
    ('topological node', 'control type', 'AHU fan', 'pH')
    """
    spaced = re.sub(
        r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", re.sub("[-_]" if words.isupper() else "_", " ", words)
    )
    return _WORD.sub(
        lambda word: word[0] if len(word[0]) < 4 and not word[0][1:].islower() else word[0].lower(), spaced
    )


def capitalized(words: str) -> str:
    return words[:1].upper() + words[1:]


def verb_phrase(link: str) -> str | None:
    """What a link's subject does or is; None if the link is a noun, which names its object.

    >>> [verb_phrase(link) for link in ("cites", "located in", "part of", "has owner", "place of birth")]
    ['cites', 'is located in', 'is part of', None, None]
    """
    link = _naming_its_object(link)[0]
    first, *rest = link.split() or [""]
    ends_in_preposition = bool(PREPOSITION.search(link))
    if first == "has":
        return link if ends_in_preposition else None
    if _ACTIVE_PAST.match(link):
        return link
    if (_PARTICIPLE.fullmatch(first) and (not rest or PREPOSITION.match(rest[0]))) or PREPOSITION.match(
        first
    ):
        return f"is {link}"
    if _VERBS.fullmatch(first) or (ends_in_preposition and _is_inflected(first) and rest[-1:] != ["of"]):
        return link
    if ends_in_preposition and len(rest) > 1 and _is_inflected(rest[-2]) | ("has" in rest):
        return None
    return f"is {link}" if ends_in_preposition else None


def is_predicate(name: str) -> bool:
    """Whether a class's name says something of its members, as "has milk" does, and is no noun for them."""
    return name.startswith(("has ", "is "))


def object_of(link: str) -> str | None:
    """What a link calls its object, if anything.

    >>> [object_of(link) for link in ("has owner", "works at project", "located in")]
    ['owner', 'project', None]
    """
    return _naming_its_object(link)[1] or (None if verb_phrase(link) else noun_of(link))


def noun_of(link: str) -> str:
    """What a link that is a noun calls its object.

    >>> noun_of("has an owner"), noun_of("has won prize")
    ('owner', 'prize')
    """
    verb = r"^(.* )?has( (won|written|made|bought|sold|led)(?= ))?( an?)?( |$)"
    return PREPOSITION.sub("", re.sub(verb, "", link)).strip() or "part"


def head_of(noun: str) -> str:
    """
    >>> head_of("countries of origin"), head_of("record label")
    ('country', 'record label')
    """
    return singular(re.split(rf" (?:{_PREPOSITIONS}) |,| \(| \w+[^e]ed\b| spoken", noun)[0])


def singular(noun: str) -> str:
    if noun.endswith("children"):
        return noun.removesuffix("ren")
    if not _is_inflected(noun) or noun.endswith(("species", "series", "ics")):
        return noun
    return re.sub(r"(?<=\w[^v])ies$", "y", noun) if re.search(r"\w[^v]ies$", noun) else _without_s(noun)


def plural(noun: str) -> str:
    """
    >>> plural("country of origin"), plural("box"), plural("child"), plural("eggs")
    ('countries of origin', 'boxes', 'children', 'eggs')
    """
    head, rest = re.match(rf"(.*?)((?: (?:{_PREPOSITIONS}) .*)?)$", noun, re.DOTALL).groups()  # type: ignore[union-attr]
    if _is_inflected(head) or not head[-1:].islower():
        return noun
    return (_IRREGULAR.get(head) or _with_s(head)) + rest


def with_article(noun: str) -> str:
    """
    >>> with_article("owner"), with_article("unit"), with_article("symptoms")
    ('an owner', 'a unit', 'symptoms')
    """
    if head_of(noun) != re.split(rf" (?:{_PREPOSITIONS}) |,", noun)[0]:
        return noun
    return f"an {noun}" if re.match(r"[aeio]|u(?!ni|s[ae]|r[il]|fo)", noun, re.IGNORECASE) else f"a {noun}"


def third_person(verb: str) -> str:
    """Of a relation between two facts, whose name is often a bare verb.

    >>> third_person("cause"), third_person("implies"), third_person("before")
    ('causes', 'implies', 'is before')
    """
    if ADJECTIVE.fullmatch(verb):
        return f"is {verb}"
    return verb_phrase(verb) or (verb if _is_inflected(verb) or " " in verb else _with_s(verb))


def plural_verb(verb: str) -> str:
    first, space, rest = verb.partition(" ")
    return {"is": "are", "has": "have"}.get(first, singular(first)) + space + rest


def gerund(verb: str) -> str:
    """
    >>> gerund("rises"), gerund("flow"), gerund("near"), gerund("flies")
    ('rising', 'flowing', 'being near', 'flying')
    """
    phrase = third_person(verb)
    if phrase.startswith("is "):
        return f"being {phrase[3:]}"
    first, space, rest = phrase.partition(" ")
    stem = re.sub(r"(?<=[^e])e$", "", singular(first))
    doubled = stem[-1:] if re.fullmatch(r"[^aeiou]+[aeiou][bdgmnpt]", singular(first)) else ""
    return f"{'hav' if first == 'has' else stem}{doubled}ing{space}{rest}"


def action(verb: str) -> str:
    """The noun for what a verb says.

    >>> [action(verb) for verb in ("rises", "attracts", "evaporate", "constrains", "feeds")]
    ['a rise', 'attraction', 'evaporation', 'constraint', 'feeding']
    """
    stem = singular(third_person(verb))
    if _EVENT.fullmatch(stem):
        return with_article(stem)
    for ending, noun in ((r"(?<=\w{4}at)e|(?<=tract|nnect|eract)", "ion"), ("(?<=strain)", "t")):
        if " " not in stem and (found := re.search(f"(?:{ending})$", stem)):
            return stem[: found.start()] + noun
    return gerund(verb)


def _naming_its_object(link: str) -> tuple[str, str]:
    """ "works at project" as "works at" and "project". Any other link stays whole."""
    found = re.fullmatch(rf"((?:is )?(\w+) (?:{_PREPOSITIONS})) (?:the |an? )?(.+)", link)
    is_verb = found and (
        _VERBS.fullmatch(found[2]) or _PARTICIPLE.fullmatch(found[2]) or found[2] in ("member", "part")
    )
    return (found[1], found[3]) if found and is_verb and not PREPOSITION.search(link) else (link, "")


def _is_inflected(word: str) -> bool:
    return bool(re.search(r"[a-z]{2}[^sui\W]s$", word))


def _with_s(word: str) -> str:
    if re.search(r"[^aeiou]y$", word):
        return word[:-1] + "ies"
    return word + ("es" if word.endswith(("s", "x", "ch", "sh")) else "s")


def _without_s(word: str) -> str:
    return word[:-2] if word.endswith(("sses", "xes", "ches", "shes")) else word[:-1]
