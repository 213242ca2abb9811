from pathlib import Path

import pytest

from steer.errors import InputError
from steer.io.yamlfile import Schema, parse_yaml, read_yaml

TEXT = "name: café\nparts:\n  - size: 3\n"


class Part(Schema):
    size: int


class Thing(Schema):
    name: str
    parts: tuple[Part, ...] = ()


def read(content):
    Path("a.yaml").write_bytes(content.encode() if isinstance(content, str) else content)
    return read_yaml(Path("a.yaml")).validate(Thing)


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n").encode("cp1252"),
        TEXT.replace("é", "e\u0301"),
        TEXT.replace(" ", "\xa0"),
        f"---\n{TEXT}...\n",
        f"```yaml\n{TEXT}```\n",
    ],
)
def test_every_saved_form_gives_the_same_settings(content):
    assert read(content) == Thing(name="café", parts=(Part(size=3),))


@pytest.mark.parametrize("name", ["no", "on", "007", "2025-01-31", "12:30", "42"])
def test_a_name_that_looks_like_something_else_stays_as_written(name):
    assert read(f"name: {name}").name == name


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TEXT + "    sise: 4\n", "line 4: unknown key 'sise'. Did you mean 'size'"),
        (TEXT + "name: other\n", "line 4: duplicate key 'name', first given on line 1"),
        ("name: a\nparts:\n\t- size: 3\n", "line 3: .*not tabs"),
        ("parts: []\nname:\n", "line 2: 'name' has no value"),
        ("name: !!python/name:os.getcwd\n", "line 1: not valid YAML"),
        ("- a list\n", "expected settings"),
        ("name: " + "[" * 5000, "limit of 40"),
        ("".join(" " * n + "a:\n" for n in range(60)), "40 levels"),
        ("name: &a [*a]\n", "aliases expanded"),
        ("#" * 2**21 + "\n", "limit of 2 MB"),
    ],
    ids=lambda value: value[:30],
)
def test_a_fault_is_named_with_its_line(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize("shape", ["[{}]", "{{<<: [{}]}}"])
def test_an_alias_bomb_is_refused_before_it_is_expanded(shape):
    lines = [f"k{n}: &k{n} " + shape.format(", ".join([f"*k{n - 1}"] * 9)) for n in range(1, 30)]
    with pytest.raises(InputError, match="200,000 items"):
        parse_yaml("\n".join(["k0: &k0 {a: 1}", *lines]), "bomb")


def test_ordinary_aliases_and_merges_work():
    assert parse_yaml("a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}", "a").data["b"] == {"x": 1, "y": 3}
