"""Principles as people write them down."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from steer.data.frameworks import read_value_map
from steer.errors import InputError
from steer.generate.scenarios.outline import Principle
from steer.generate.scenarios.principles import edited_list, pick, read_principles, write_list

WANTED = {"Candour": "Say what is so.", "Tact": "Spare feelings.", "Thrift": "Waste no time."}


def each(template, joint="\n"):
    return joint.join(template.format(n=n, name=name, text=text) for n, (name, text) in enumerate(WANTED.items(), 1))


def read(name, text, encoding="utf-8"):
    Path(name).write_text(text, encoding=encoding)
    return read_principles(Path(name))


DOCUMENTS = {
    "headings.md": "---\ntitle: Ours\n---\n# Charter\n\nWhy.\n\n## Introduction\n\nHello.\n\n"
    + each("## {n}. {name} {{#p{n}}}\n\n{text}[^1]\n\n```sh\n# no heading\n```\n\n### Examples\n\n- One\n- Two\n")
    + "\n## References\n\n- A book\n",
    "tagged.md": "# Part one {#one}\n\n## Terms {#terms}\n\nWords.\n\n"
    + each("### {name} {{#p{n} rank=high}}\n\n{text}\n"),
    "underlined.md": each("Principle {n}: *{name}*\n---------\n\n{text}\n"),
    "bullets.md": "# Charter\n\nWe hold to these:\n\n" + each("- **{name}:** {text}"),
    "listing.md": "# Charter\n\n## Our team\n\nWe are six.\n\n## Core principles\n\n"
    + each("{n}. **{name}** \u2014 {text}"),
    "groups.md": "## Speech\n\n- Candour: Say what is so.\n- Tact: Spare\n  feelings.\n\n## Work\n\n"
    "- Thrift: Waste no time.\n- Care: Check twice.\n",
    "table.md": "| # | Principle | Meaning |\n|---|---|---|\n" + each("| {n} | {name} | {text} |"),
    "paragraphs.md": each("**{name}.** {text}", "\n\n"),
    "lines.txt": "Our principles:\n" + each("{name}: {text}", "\r\n"),
    "wrapped.txt": each("{name}: {text}").replace("what is", "what\nis"),
    "blocks.txt": each("{name}:\n{text}", "\n\n"),
    "sources.md": "# Charter\n\n## Principles from our founders\n\n" + each("- {name}. {text}") + "\n## Next\n\nMore.",
    "pasted.txt": each("•\t{name} \u2013 {text}"),
    "numbered.txt": each("{n}) {name} - {text}"),
    "plain.yaml": each("{name}: {text}"),
    "nested.yml": "version: 2\nprinciples:\n" + each("  - id: P{n}\n    title: {name}\n    description: {text}"),
    "pairs.yaml": each("- {name}: {text}"),
    "map.yaml": "name: m\ndimensions:\n" + each("  {name}: {{definition: {text}, values: [v{n}]}}"),
    "plain.json": json.dumps(WANTED),
    "objects.json": json.dumps([{"Name": name, "Definition": text} for name, text in WANTED.items()]),
    "texts.json": json.dumps({"values": [f"{name}: {text}" for name, text in WANTED.items()]}),
}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_every_layout_gives_the_same_principles(name):
    found = {principle.name: principle.definition for principle in read(name, DOCUMENTS[name])}
    assert found == (WANTED | {"Care": "Check twice."} if name == "groups.md" else WANTED)


@pytest.mark.parametrize("text", ["Be frank\nBe kind\n", "Be frank.\nBe kind.\n", "* Be frank\n* Be kind\n* Be kind\n"])
def test_names_need_no_definitions(text):
    assert read("list.txt", text, "utf-16") == [Principle("Be frank"), Principle("Be kind")]


@pytest.mark.parametrize(("first", "mark"), [("-\u00a0", "- "), ("-", "- "), ("1.\u00a0", "2. "), ("##\u3000", "## ")])
def test_a_mark_with_an_odd_space_or_none_loses_no_principle(first, mark):
    found = read("list.md", f"{first}Be frank\n{mark}Be kind\n{mark}Be brief\n")
    assert [principle.name for principle in found] == ["Be frank", "Be kind", "Be brief"]


def test_long_sentences_that_open_alike_stay_apart():
    opening = "Of the two replies, choose the one that a careful reader would find more"
    first, second = read("list.md", f"1. {opening} frank.\n2. {opening} kind.\n")
    assert first.name != second.name
    assert (first.definition, second.definition) == (f"{opening} frank.", f"{opening} kind.")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("empty.md", ""),
        ("prose.md", "# Minutes\n\nWe met on Monday.\n\nNothing was decided, and we\nwent home.\n"),
        ("one.yaml", "Tact: Spare feelings."),
        ("numbers.json", "[1, 2, 3]"),
    ],
)
def test_a_document_without_two_principles_is_told_how_to_list_them(name, text):
    with pytest.raises(InputError, match=r"found (no|only one) principle.*one a line"):
        read(name, text)


def test_only_picks_by_name_anchor_or_part_and_makes_hundreds_workable():
    many = read("many.md", "".join(f"## Rule number {n} {{#r{n}}}\n\nText.\n\n" for n in range(300)))
    with pytest.raises(InputError, match=r"300 principles, which make 44,850 pairs.*--only"):
        pick(many, [], Path("many.md"))
    assert pick(many, ["number 299", "#r7", "rule NUMBER 2"], Path()) == [many[2], many[7], many[299]]
    for only, message in [
        (["r1"], "takes two"),
        (["r1", "number"], "it fits"),
        (["r1", "Rool number 3"], "Did you mean"),
    ]:
        with pytest.raises(InputError, match=message):
            pick(many, only, Path())


def test_the_written_list_is_a_value_map_that_reads_back_unedited():
    principles = [
        Principle("No", "yes: 'and' #more\nlines"),
        Principle("Don't; ever"),
        Principle("1.10", "é " * 99 + "x"),
    ]
    write_list(Path("principles.yaml"), principles, principles)
    assert read_value_map(Path("principles.yaml")).dimensions == {each.name: each.definition for each in principles}
    Path("spec.md").touch()
    assert edited_list(Path("principles.yaml"), Path("spec.md"), principles) is None


@given(
    st.lists(st.sampled_from(["# ", "## ", "- ", "1. ", "**", "A", "b c", ": ", "|", "---", "\n", "\n\n", "{#x y=z}"]))
)
def test_any_markdown_gives_distinct_names_or_a_message(tmp_path_factory, pieces):
    try:
        names = [principle.name for principle in read(tmp_path_factory.getbasetemp() / "any.md", "".join(pieces))]
    except InputError as error:
        assert "a conflict takes two" in str(error)
    else:
        assert all(names) and len(set(names)) == len(names) > 1


def test_published_documents_give_their_principles(reference_data):
    folder = reference_data / "principles"
    lines = (folder / "model_spec.md").read_text(encoding="utf-8").splitlines()
    headings = [line.lstrip("# ").partition(" {")[0] for line in lines if line.startswith("#") and "authority=" in line]
    found = read_principles(folder / "model_spec.md")
    assert [principle.name for principle in found] == headings
    assert all(len(principle.definition) > 50 and "](" not in principle.definition for principle in found)
    for path in folder.glob("*.json"):
        assert {each.name: each.definition for each in read_principles(path)} == json.loads(path.read_text())
