import random

import pytest
import rdflib

from sortal import read_cases
from sortal.cases import Resource
from sortal.errors import InputError, LimitError
from sortal.kb.readers import read
from sortal.kb.readers.rdf.neighbourhoods import MAX_FACTS
from sortal.kb.readers.rdf.walks import HUB, MAX_VALUES
from sortal.kb.store.drafts import Draft

EX = "http://example.org/"
XML = (
    f'<rdf:RDF xmlns:rdf="{rdflib.RDF}" xmlns:e="{EX}">'
    f'<e:T rdf:about="{EX}a"><e:word>%s</e:word></e:T></rdf:RDF>'
)
ZOO = """:Dog rdfs:subClassOf :Mammal, [ owl:onProperty :legs ; owl:hasValue 4 ] .
    :Dog :sound "bark" ; rdfs:comment "x" .
    :Mammal owl:equivalentClass
        [ owl:intersectionOf ( :T [ owl:onProperty :gives ; owl:someValuesFrom :Milk ] ) ] .
    :Mammal rdfs:subClassOf [ owl:onProperty :eats ; owl:allValuesFrom :Food ] .
    :T rdfs:subClassOf :Being . :likes rdfs:subPropertyOf :knows ."""
REX = ":rex a :Dog, owl:NamedIndividual ; :likes :ann ."
INHERITED = ["Dog rex", "Mammal rex", "gives rex Milk", "legs rex 4.0", "likes rex ann", "sound rex bark"]


@pytest.fixture
def things(write, said):
    return lambda turtle, **options: said(write("a.ttl", turtle), cases_of=EX + "T", **options)


def test_a_neighbourhood_runs_both_ways_to_the_depth_and_stops_at_other_cases(things):
    turtle = (
        ":a a :T ; :has :p ; :knows :b . :p a :Pin ; :in :q . :q :in :r . :o :owns :a . :b a :T ; :has :z ."
    )
    assert things(turtle, depth=1)["a"] == ["has a p", "knows a b", "owns o a"]
    assert things(turtle)["a"] == ["Pin p", "has a p", "in p q", "knows a b", "owns o a"]
    assert set(things(turtle, depth=10**9)["a"]) - set(things(turtle)["a"]) == {"in q r"}


def test_only_the_anchor_is_a_plain_string(write):
    case = read_cases(write("a.ttl", ":a a :T ; :p :a, :b . :b :q :a ."), cases_of=":T")[EX + "a"]
    assert case.name == case.iri == case.anchor == EX + "a"
    assert {(term, type(term)) for fact in case.facts for term in fact.args} == {
        (EX + "a", str),
        (EX + "b", Resource),
    }


def test_a_shared_value_does_not_lead_back_to_whatever_else_has_it(things):
    turtle = ":a a :T ; :colour :red . :b a :T ; :colour :red . :bus :colour :red . :red :warmth :high ."
    assert things(turtle)["a"] == ["colour a red", "warmth red high"]


def test_a_shared_value_does_not_lead_into_another_cases_parts(things):
    turtle = (
        ":a a :T ; :has [ :of :oak ] ; :steps (:cut) . :b a :T ; :has [ :of :oak ] ; :steps (:saw :cut) ."
    )
    assert things(turtle, depth=4)["a"] == ["_1 _ cut", "has a _", "of _ oak", "steps a _"]


def test_hubs_are_bounded_whatever_the_order_of_the_triples(things, caplog):
    triples = [":a a :T ; :in :city .", ":b a :T .", ":c a :T ; :near :city ."]
    triples += [f":city :has :shop{n} . :home{n} :near :city ." for n in range(HUB + 1)]
    triples += [
        f":fan{n} :follows :b ; :likes :x{n}, {', '.join('123456789')} ." for n in range(3 * MAX_VALUES)
    ]
    cases = things("\n".join(triples))
    assert cases["a"] == ["in a city"]
    assert sum(fact.startswith("follows") for fact in cases["b"]) == MAX_VALUES
    assert MAX_FACTS <= len(cases["b"]) - MAX_VALUES < MAX_FACTS + 10
    (warning,) = caplog.messages
    assert "452 links of 2 hubs, chiefly by follows (400), has (26), near (26)" in warning
    assert "facts past 1,000 in 1 case" in warning
    random.Random(0).shuffle(triples)
    assert things("\n".join(triples)) == cases


def test_no_bound_cuts_a_link_to_a_shared_value_or_to_another_case(things, caplog):
    many = range(MAX_FACTS + 1)
    triples = [f":a :has :v{n} . :b :has :v{n} . :c{n} a :T ; :cites :a ." for n in many]
    cases = things(":a a :T ; :owns [ :kg 1 ] . :b a :T ." + "\n".join(triples))
    assert len(cases["a"]) == 2 * len(many) + 2
    assert not caplog.messages


def test_the_many_parts_of_a_part_are_kept(things):
    lines = ", ".join(f":line{n}" for n in range(HUB + 5))
    assert len(things(f":a a :T ; :basket [ :holds {lines} ] .")["a"]) == HUB + 6


def test_a_long_list_is_cut_with_a_warning(things, caplog):
    assert len(things(f":a a :T ; :steps ({' 1' * (MAX_VALUES + 1)}) .")["a"]) == MAX_VALUES + 1
    assert "the members past 200 of 1 list" in caplog.text


def test_a_case_has_its_own_free_text_and_none_of_its_neighbours(things, write):
    turtle = """:a a :T ; rdfs:label "Oak"@en, "Eiche"@de ; rdfs:comment "A tall tree" ; :in :wood .
        :wood rdfs:label "Forest" ; rdfs:comment "Many trees" ."""
    assert things(turtle)["a"] == ["comment Oak A tall tree", "in Oak Forest", "label Oak Oak"]
    assert things(turtle, exclude="rdfs:comment")["a"] == ["in Oak Forest", "label Oak Oak"]
    vocabulary = read_cases(write("a.ttl", turtle), cases_of="T")[EX + "a"].vocabulary
    assert vocabulary[str(rdflib.RDFS.comment)].datatype == "text"


def test_a_case_inherits_what_its_classes_say(things, write):
    assert things(ZOO + REX) == {"rex": INHERITED}
    vocabulary = read_cases(write("a.ttl", ZOO + REX), cases_of="T")[EX + "rex"].vocabulary
    parents = [vocabulary[EX + name].parents for name in ("Dog", "Mammal", "likes")]
    assert parents == [(EX + "Mammal",), (EX + "T",), (EX + "knows",)]


def test_the_schema_may_be_in_another_file_or_an_earlier_one(write, said):
    schema, data = write("schema.ttl", ZOO), write("data.ttl", REX)
    assert said([data, schema], cases_of=":T") == {"rex": INHERITED}
    draft = Draft()
    assert list(read(schema, earlier=lambda: draft).cases) == []
    (case,) = read(data, cases_of=":T", earlier=lambda: Draft(draft.quads())).cases
    assert case == read_cases([data, schema], cases_of=":T")[EX + "rex"]


def test_earlier_quads_describe_neighbours_but_not_a_case_that_comes_again(write):
    old = read(write("old.ttl", ":a a :T ; :colour :red . :b a :T ; :colour :red . :rome :in :italy ."))
    new = write("new.ttl", ":a a :T ; :in :rome ; :knows :b . :rome a :City .")
    (case,) = read(new, cases_of=":T", earlier=lambda: Draft(old.documents[0].quads)).cases
    assert {str(fact).replace(EX, "") for fact in case.facts} == {
        *("(in a rome)", "(knows a b)", "(City rome)", "(in rome italy)")
    }


def test_exclude_takes_a_property_out_of_facts_labels_and_source(things, write):
    turtle = ':a a :T, :Big ; :type "x" ; :name "Ann" ; :has [ :type "y" ] . :z :type :a .'
    assert things(turtle, exclude=["type", ":name"]) == {"a": ["Big a", "has a _"]}
    assert things(turtle, exclude=[EX + "type", "Big"]) == {"a": ["has Ann _", "name Ann Ann"]}
    draft = Draft()
    reading = read(write("a.ttl", turtle), cases_of="T", exclude=["type", "name"], earlier=lambda: draft)
    assert len(list(reading.cases)) == 1
    assert len(draft.quads()) == 3


def test_an_ontology_with_instances_and_no_class_named_points_to_the_largest(write, caplog):
    assert read_cases(write("a.ttl", ZOO + REX + " :tom a :Mammal . :ivy a :Being .")) == {}
    assert "the largest are http://example.org/Being (3)" in caplog.text


def test_a_class_that_is_missing_or_unclear_is_asked_for(write):
    path = write("a.ttl", ":a a :Part . :b a :Part, :Bolt, <urn:other:Bolt> .")
    for kind, cause in (
        (None, r"--cases-of; the largest are http://example.org/Part \(2\)"),
        (EX + "Prat", "did you mean 'http://example.org/Part'"),
        ("Bolt", "could be http://example.org/Bolt or urn:other:Bolt"),
    ):
        with pytest.raises(InputError, match=cause):
            read_cases(path, cases_of=kind)


@pytest.mark.parametrize(
    ("ending", "syntax"),
    [("nt", "nt"), ("rdf", "xml"), ("owl", "pretty-xml"), ("json", "json-ld"), ("n3", "n3")],
)
def test_every_syntax_and_an_rdflib_graph_give_the_same_cases(write, said, ending, syntax):
    graph = rdflib.Graph().parse(write("a.ttl", ':a a :T ; :has [ :word "blé"@fr ; :kg 1.5 ] .'))
    expected = {"a": ["has a _", "kg _ 1.5", "word _ blé"]}
    assert said(write(f"b.{ending}", graph.serialize(format=syntax)), cases_of="T") == expected
    assert said(graph, cases_of=rdflib.URIRef(EX + "T")) == expected


def test_an_rdflib_dataset_gives_a_case_for_each_named_graph(write, said):
    dataset = rdflib.Dataset()
    dataset.parse(write("a.trig", ":Cup rdfs:subClassOf :Pot . :g { :a a :Cup }"))
    assert said(dataset) == {"g": ["Cup a", "Pot a"]}


def test_blank_nodes_are_named_by_content(write):
    names = [
        list(read_cases(write(name, "[] a :T . [] a :T ."), cases_of="T")) for name in ("a.ttl", "b.ttl")
    ]
    assert names[0] == names[1]
    assert len(names[0]) == 2


@pytest.mark.parametrize("encoding", ["ISO-8859-1", "UTF-16"])
def test_xml_in_the_encoding_that_it_declares(write, said, encoding):
    text = f'<?xml version="1.0" encoding="{encoding}"?><!DOCTYPE r [<!ENTITY e "é">]>' + XML % "bl&e;"
    assert said(write("a.rdf", text.encode(encoding)), cases_of="T") == {"a": ["word a blé"]}


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.ttl", ":a a :T .\n:b a x:T .", "line 4: The prefix x: has not been declared"),
        ("a.rdf", (XML % "x").removesuffix("</rdf:RDF>"), "cut short"),
        ("a.rdf", '<!DOCTYPE r [<!ENTITY e SYSTEM "b.txt">]>' + XML % "&e;", "refers to another file"),
        ("a.jsonld", '{"@context": "context.json", "@id": "a"}', "the @context is remote"),
        ("a.owl", f'<Ontology xmlns="{rdflib.OWL}"/>', "OWL/XML"),
        ("a.owl", "Prefix(:=<urn:a#>)\nOntology()", "save it as RDF/XML or Turtle"),
    ],
)
def test_what_is_not_whole_rdf_is_refused(write, name, text, cause):
    with pytest.raises(InputError, match=cause):
        read_cases(write(name, text), cases_of="T")


def test_what_would_exhaust_the_parser_is_refused(write, things):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    for name, text in {
        "a.rdf": f'<!DOCTYPE r [<!ENTITY e0 "x">{entities}]>' + XML % "x",
        "a.ttl": ":a :p " + "<<( :a :p " * 50_000 + "1" + " )>>" * 50_000 + " .",
        "a.jsonld": '{"urn:p": ' * 50_000 + "1" + "}" * 50_000,
    }.items():
        with pytest.raises(LimitError):
            read_cases(write(name, text))
    assert things(f":a a :T ; :word '{'<<' * 200}' . # {'<<' * 200}") == {"a": [f"word a {'<<' * 200}"]}
