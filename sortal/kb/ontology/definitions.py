"""A concept's definition in the user's own terms: as a class expression, and as a SPARQL query."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import count, groupby

from sortal.hierarchy import Concept
from sortal.kb.ontology.data import INSTANCE_OF, SUBCLASS_OF, Data, datatype_of, is_users
from sortal.kb.ontology.expressions import Class, Facet, Manchester, Restriction, joined, write
from sortal.kb.ontology.restrictions import facet, ordered_datatype
from sortal.kb.terms import OWL, RDF, RDFS, SORTAL, XSD, Iris, Triple, literal, resource, spelling
from sortal.statements import Definition, Pattern, Statement
from sortal.wording import TRUTH, Wording

IRI = re.compile(r'"(?:[^"\\]|\\.)*"|(<[^<>\s"]+>)')
# What a query starts from where the cases have no class.
ANYTHING, ANY_GRAPH = "?case ?any ?thing .", "GRAPH ?case {}"


class Expressions:
    """Turns statements into OWL. `above` has the classes that the cases are instances of."""

    def __init__(
        self, data: Data, iris: Iris, above: Sequence[str], manchester: Manchester, wording: Wording
    ):
        self.data, self.iris, self.above = data, iris, list(above) if all(map(is_users, above)) else []
        self.manchester, self.wording = manchester, wording
        self._spellings = cache(self._read_literals)
        self._ordered = cache(lambda link: ordered_datatype(data.literals(link)))

    def spell(self, definition: Definition) -> str:
        """In Manchester syntax. What OWL cannot say is given in words, as if it were a class of that name."""

        def spell(statement: Statement) -> str:
            if statement.form == "pattern":
                return self.manchester.name(self.wording.statement(statement))
            return self.manchester.spell(self.of(statement))

        base = self.manchester.spell(joined("or", self.above or [OWL.Thing]))
        return definition.spelled(spell, base, within=bool(self.above))

    def provable(self, definition: Definition) -> Class | None:
        """The definition as OWL, if a reasoner could tell from the user's triples that something fits it."""
        found: Class | None = None
        for operator, statement in definition.conditions:
            if operator == "and not" or not self._is_provable(statement):
                return None
            found = self.of(statement) if found is None else joined(operator, (found, self.of(statement)))
        return found and joined("and", [joined("or", self.above), found] if self.above else [found])

    def certain(self, concept: Concept, term: str) -> list[Triple]:
        """As restrictions, the defining statements that hold of all of a concept, and not of its parent."""
        triples: list[Triple] = []
        for item in concept.defining:
            statement = item.statement
            if (
                item.probability == 1 > item.elsewhere
                and statement
                and statement.path
                and self._is_provable(statement)
            ):
                triples.append((term, RDFS.subClassOf, write(self.of(statement), term, triples)))
        return triples

    def of(self, statement: Statement) -> Class:
        path, form, end, least = statement
        links = [(self.iris.predicate(predicate), not forward) for predicate, forward in path]
        found: Class = self.iris.predicate(end) if form == "class" else self._last(*links.pop(), form, end)
        for link in reversed(links):
            found = Restriction(*link, "some", found)
        return found._replace(least=least) if isinstance(found, Restriction) else found

    def literals(self, link: str, value: str) -> list[str]:
        """How the user's RDF spells what was read as one value, as "true" and "1" are both "yes"."""
        spellings = self._spellings(link)
        return [*spellings.get(value, ()), *spellings.get(TRUTH.get(value.lower()), ())] or [literal(value)]

    def datatype(self, link: str, bound: str) -> str | None:
        """The one in which a property's values can be compared with a bound, if OWL has one."""
        if self._spellings(link):
            return self._ordered(link)
        return XSD.dateTime if is_date(bound) else XSD.decimal

    def _read_literals(self, link: str) -> dict[str | bool | None, list[str]]:
        """A property's literals, by each value that the reader may have made of them."""
        found: dict[str | bool | None, list[str]] = defaultdict(list)
        for term in self.data.literals(link):
            text = spelling(term).strip()
            found[text.lower() in ("true", "1") if datatype_of(term) == XSD.boolean else text].append(term)
            if datatype_of(term) == RDF.langString:
                found[f'"{text}"{term[term.rindex("@") :]}'].append(term)
        return dict(found)

    def _is_provable(self, statement: Statement) -> bool:
        path, form, end, _ = statement
        links = [self.iris.predicate(step.predicate) for step in path]
        is_ordered = form != "range" or self.datatype(links[-1], end) is not None
        return statement.is_provable() and all(map(is_users, links)) and is_ordered

    def _last(self, link: str, inverse: bool, form: str, end: str) -> Class:
        if form == "value":
            return joined(
                "or", (Restriction(link, inverse, "value", term) for term in self.literals(link, end))
            )
        if form == "resource":
            # The reader lets a class stand for its unnamed instance.
            some = f"\t{OWL.someValuesFrom}\t"
            is_class = self.data.mentions(some) and self.data.mentions(f"{some}{resource(end)}\n")
            return Restriction(link, inverse, "some" if is_class else "value", resource(end))
        column = self.wording.vocabulary.get(self.iris.predicate_name(link))
        has_literals = bool(column and column.datatype) or bool(self.data.literals(link))
        is_literal = form == "known" or (has_literals and not inverse)
        filler: Class = RDFS.Literal if is_literal else OWL.Thing
        if form == "range":
            filler = facet(self.datatype(link, end) or (XSD.dateTime if is_date(end) else XSD.decimal), end)
        elif form == "word":
            # XML Schema's patterns cannot ignore case.
            initial = f"[{end[0].upper()}{end[0]}]" if end[0].islower() else end[0]
            filler = Facet(XSD.string, XSD.pattern, literal(f".*{initial}{end[1:]}.*"))
        return Restriction(link, inverse, "some", filler)


class Queries:
    """Writes each definition as a whole `SELECT ?case` query, for any SPARQL 1.1 engine and no reasoner.

    `stem` starts the IRIs of the cases that did not come from RDF, if there are any.
    """

    def __init__(self, expressions: Expressions, classes: Sequence[str], stem: str | None):
        self._expressions, self._data, self._iris = expressions, expressions.data, expressions.iris
        self._vocabulary, self._numbers = expressions.wording.vocabulary, count(1)
        mentions = self._data.mentions
        kinds = ["a", *[INSTANCE_OF] * mentions(f"\t{INSTANCE_OF}\t")]
        upward = [
            link for link in (RDFS.subClassOf, SUBCLASS_OF, OWL.equivalentClass) if mentions(f"\t{link}\t")
        ]
        upward += [f"^{OWL.equivalentClass}"] * (OWL.equivalentClass in upward)
        self._is_a = _any_of(kinds) + (f"/{_any_of(upward)}*" if upward else "")
        bases = [ANYTHING if kind == OWL.Thing else f"?case {self._is_a} {kind} ." for kind in classes]
        if stem is not None:
            bases.append(f"?case a {SORTAL.Case} . FILTER(STRSTARTS(STR(?case), {literal(stem)}))")
        self._promised = self._data.promised()
        self._base = _union(bases or [ANY_GRAPH])

    def query(self, definition: Definition) -> str:
        """With every IRI in full."""
        self._numbers = count(1)
        lines: list[str] = []
        # Joining two properties of many values each would multiply their rows.
        is_join = sum(operator == "and" for operator, _ in definition.conditions) > 1
        for operator, conditions in groupby(definition.conditions, lambda condition: condition.operator):
            patterns = [self._statement(statement, is_join) for _, statement in conditions]
            if operator == "or":
                lines = [_union([" ".join(lines), *patterns], "\n  ")]
            elif operator == "and":
                lines += patterns
            else:
                lines = [*(lines or [self._base]), *(f"MINUS {{ {pattern} }}" for pattern in patterns)]
        lines = lines if lines[:1] == [self._base] else [*lines, self._base]
        return "SELECT DISTINCT ?case WHERE {\n  " + "\n  ".join(lines) + "\n}"

    def _statement(self, statement: Statement, once: bool) -> str:
        path, form, end, least = statement
        if form == "pattern":
            body, counted = self._pattern(end)
            body = f"GRAPH ?case {{ {body} }}"
        else:
            nodes = ["?case", *(self._variable() for _ in path)]
            steps = [self._step(nodes[place], *step, nodes[place + 1]) for place, step in enumerate(path)]
            if form == "resource" or (form == "value" and len(self._literals(statement)) == 1):
                value = resource(end) if form == "resource" else self._literals(statement)[0]
                steps[-1] = self._step(nodes[-2], *path[-1], value)
            else:
                steps.append(self._end(statement, nodes[-1]))
            body, counted = " ".join(filter(None, steps)), nodes[1:2]
        if least > 1:
            matches = f"SELECT DISTINCT ?case {' '.join(counted)} WHERE {{ {body} }}"
            return f"{{ SELECT ?case WHERE {{ {matches} }} GROUP BY ?case HAVING (COUNT(*) >= {least}) }}"
        return f"{{ SELECT DISTINCT ?case WHERE {{ {body} }} }}" if once and "?x" in body else body

    def _step(self, node: str, predicate: str, forward: bool, other: str) -> str:
        link = self._iris.predicate(predicate)
        direct = f"{node} {link} {other} ." if forward else f"{other} {link} {node} ."
        if forward and link in self._promised:
            # The reader gives an instance the values that its classes promise.
            promised = f"[ {OWL.onProperty} {link} ; {OWL.hasValue}|{OWL.someValuesFrom} {other} ]"
            return _union([direct, f"{node} {self._is_a} {promised} ."])
        return direct

    def _literals(self, statement: Statement) -> list[str]:
        return self._expressions.literals(self._iris.predicate(statement.path[-1].predicate), statement.end)

    def _end(self, statement: Statement, node: str) -> str:
        _, form, end, _ = statement
        if form == "class":
            return f"{node} {self._is_a} {self._iris.predicate(end)} ."
        if form == "value":
            return f"VALUES {node} {{ {' '.join(self._literals(statement))} }}"
        if form == "word":
            return _mentions(node, end)
        return _within(node, end) if form == "range" else ""

    def _pattern(self, pattern: Pattern) -> tuple[str, list[str]]:
        """The triples of a fact in a case's graph, as `kb/graphs.py` writes them, and what is counted."""
        if pattern[0] == "join":
            shared = self._variable()
            ends = [(shared, "[]") if place == 1 else ("[]", shared) for _, place in pattern[1:]]
            links = [self._iris.predicate(functor) for functor, _ in pattern[1:]]
            return " ".join(f"{a} {link} {b} ." for (a, b), link in zip(ends, links, strict=True)), [shared]
        lines: list[str] = []
        if pattern[0] == "fact" and len(pattern) == 4 and "fact" not in (pattern[2][0], pattern[3][0]):
            nodes, link = [self._term(term, lines) for term in pattern[2:]], self._iris.predicate(pattern[1])
            lines.insert(
                0,
                f"{nodes[0]} {link}{f'|^{link}' * self._vocabulary.is_commutative(pattern[1])} {nodes[1]} .",
            )
        else:
            is_bare = not any(map(self._vocabulary.is_function, Statement((), "pattern", pattern).names()))
            nodes = [self._term(pattern, lines, is_bare)]
            lines += [f"[] {SORTAL.fact} {nodes[0]} ."] * (pattern[0] == "fact")
        return " ".join(lines), [node for node in nodes if node[0] == "?"]

    def _term(self, term: Pattern, lines: list[str], conjuncts: bool = False) -> str:
        if term[0] in ("value", "resource"):
            return literal(term[1]) if term[0] == "value" else resource(term[1])
        node = self._variable()
        if term[0] == "thing":
            lines += [f"{node} a {self._iris.predicate(name)} ." for name in term[1:]]
        elif term[0] in ("range", "word"):
            lines.append((_within if term[0] == "range" else _mentions)(node, term[1]))
        else:
            lines.append(f"{node} {SORTAL.functor} {self._iris.predicate(term[1])} .")
            for place, part in enumerate(term[2:], 1):
                link = (
                    self._variable()
                    if self._vocabulary.is_commutative(term[1])
                    else getattr(SORTAL, f"arg{place}")
                )
                inner = self._term(part, lines)
                # What is known of a cause may be one of its conjuncts.
                if conjuncts and part[0] == "fact" and link[0] != "?" and (joints := self._joints()):
                    joint = self._variable()
                    within = f"{node} {link} {joint} . {joint} {SORTAL.functor} {joint}f ; {joint}a {inner} ."
                    within += f" VALUES {joint}f {{ {joints} }}"
                    lines.append(f"{{ {node} {link} {inner} }} UNION {{ {within} }}")
                else:
                    lines.append(f"{node} {link} {inner} .")
        return node

    def _joints(self) -> str:
        """The functors that join conjuncts."""
        return " ".join(self._iris.predicate(name) for name, p in self._vocabulary.items() if p.commutative)

    def _variable(self) -> str:
        return f"?x{next(self._numbers)}"

    def with_prefixes(self, query: str) -> str:
        used = {}

        def shorten(found: re.Match[str]) -> str:
            if not (short := found[1] and self._expressions.manchester.prefixed(found[1])):
                return found[0]
            used[short[0]] = short[1]
            return f"{short[0]}:{short[2]}"

        query = IRI.sub(shorten, query)
        return "".join(f"PREFIX {prefix}: <{stem}>\n" for prefix, stem in sorted(used.items())) + query


def is_date(bound: str) -> bool:
    return bool(re.match(r". \d{4}-\d\d", bound))


def _within(node: str, bound: str) -> str:
    """By a value's text, so that it holds for any datatype, and for a number or date in a plain string."""
    side, text = bound.replace("≥", ">=").split(" ", 1)
    if is_date(bound):
        return f"FILTER(STR({node}) {side} {literal(text.replace(' ', 'T'))})"
    return f"FILTER({XSD.double}(STR({node})) {side} {text})"


def _mentions(node: str, word: str) -> str:
    whole_word = literal(r"(^|\P{L})" + word + r"($|\P{L})")
    return f'FILTER(REGEX(STR({node}), {whole_word}, "i"))'


def _any_of(links: Sequence[str]) -> str:
    return links[0] if len(links) == 1 else f"({'|'.join(links)})"


def _union(patterns: Sequence[str], gap: str = " ") -> str:
    return (
        patterns[0] if len(patterns) == 1 else f"{gap}UNION ".join(f"{{ {pattern} }}" for pattern in patterns)
    )
