"""Finding the principles in Markdown or plain text: in its headings, or else in its lists."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
#: Markdown wants a plain space after a bullet or `#`. Pasted text has other spaces, and a typed dash may have none.
_OTHER_SPACE = re.compile(r"[\u00a0\u2000-\u200a\u202f\u3000]")
_TIGHT_DASH = re.compile(r"^-(?=\*\*|[^\W\d])", re.MULTILINE)
_ATTRIBUTES = re.compile(r"\s*\{:?\s*(#[^{}]*)\}\s*$")
_NUMBERING = re.compile(
    r"^(?:(?:principle|rule|value|article|section|§)\s*\d+(?:\.\d+)*[.:)]?\s*[\u2013\u2014-]?|\d+(?:\.\d+)+\.?|\d+[.:)]|[•●▪])\s+",
    re.IGNORECASE,
)
#: Headings of the parts of a document that state no principle.
_APPARATUS = re.compile(
    r"(introduction|overview|preamble|preface|background|purpose|scope|summary|definitions|glossary|conclusions?"
    r"|(table of )?contents|references|notes|licen[cs]e|change ?log|(revision|version) history|acknowledge?ments|faq"
    r"|contact|rationale|commentary|examples?( ?[\d:].*)?|(about|appendix|how to use|why this)\b.*)",
    re.IGNORECASE,
)
#: Headings over a list of principles.
_LISTING = re.compile(
    r"(\S+ ){0,2}(principles|values|rules|guidelines|commitments|norms|tenets)(:| (of|for|from|on|based) .*)?",
    re.IGNORECASE,
)
_NAME_ENDS = re.compile(r":\s|\s[\u2013\u2014-]{1,3}\s|\u2014|\t")
_SENTENCE_ENDS = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+")
_MOST_NAME_WORDS, _MOST_DEFINITION_CHARACTERS = 12, 600


class Principle(NamedTuple):
    name: str
    definition: str = ""
    #: A Markdown heading's `#anchor`, by which it can be picked too.
    anchor: str = ""


@dataclass
class _Section:
    """A heading, and the blocks under it up to the next. What precedes the first heading has level 0."""

    level: int
    title: str = ""
    attributes: Sequence[str] = ()
    blocks: list[SyntaxTreeNode] = field(default_factory=list)

    def principle(self) -> Principle:
        anchor = self.attributes[0][1:] if self.attributes else ""
        return Principle(self.title.rstrip(".:"), _definition(self.blocks), anchor)


def principles_in(text: str) -> list[Principle]:
    """The principles that a document states, by the first rule that finds two. docs/principles.md gives the rules."""
    sections = _sections(text)
    tagged = [section for section in sections if any("=" in attribute for attribute in section.attributes)]
    if len(tagged) > 1:
        return [section.principle() for section in tagged]
    body = _without_apparatus(sections)
    leaves = [
        each for each, after in zip(body, [*body[1:], _Section(0)], strict=False) if 0 < each.level >= after.level
    ]
    listings = [each for each in body if _LISTING.fullmatch(each.title) and len(_items(each)) > 1]
    if listings and 3 * len([each for each in listings if each in leaves]) >= len(leaves):
        return [item for section in listings for item in _items(section)]
    if len(leaves) > 1:
        return _defined_items(leaves) or [section.principle() for section in leaves]
    return [item for section in body for item in _items(section)] or [
        item for section in sections for item in _items(section)
    ]


def principle_from(line: str, bold: str = "") -> Principle:
    """A list's item. Its name is its `bold` opening, or what precedes a colon or dash, or else its first sentence."""
    line, bold = _NUMBERING.sub("", line.strip()), _NUMBERING.sub("", bold)
    if bold and line.startswith(bold):
        return Principle(bold.rstrip(".: "), _spaced(line.removeprefix(bold).lstrip(".:\u2013\u2014- \n")))
    name, *definition = _NAME_ENDS.split(line, maxsplit=1)
    if definition and len(name.split()) <= _MOST_NAME_WORDS:
        return Principle(_spaced(name), _spaced(definition[0]))
    first, *rest = _SENTENCE_ENDS.split(_spaced(line), maxsplit=1)
    if len(first.split()) <= _MOST_NAME_WORDS:
        return Principle(first.rstrip(".:"), "".join(rest))
    return Principle(" ".join(first.split()[:_MOST_NAME_WORDS]) + "…", _spaced(line))


def _sections(text: str) -> list[_Section]:
    text = _TIGHT_DASH.sub("- ", _OTHER_SPACE.sub(" ", _FRONT_MATTER.sub("", text)))
    tokens = MarkdownIt("commonmark").enable("table").parse(text)
    sections = [_Section(0)]
    for block in SyntaxTreeNode(tokens).children:
        if block.type != "heading":
            sections[-1].blocks.append(block)
            continue
        title = _NUMBERING.sub("", _spaced(_text(block)))
        if found := _ATTRIBUTES.search(title):
            sections.append(_Section(int(block.tag[1]), title[: found.start()], found[1].split()))
        else:
            sections.append(_Section(int(block.tag[1]), title))
    return sections


def _without_apparatus(sections: Sequence[_Section]) -> list[_Section]:
    """The sections outside any introduction, glossary and the like. The document's own title is no such thing."""
    is_title = sum(section.level == 1 for section in sections) == 1
    kept, skipping = [], 0
    for section in sections:
        if skipping and section.level > skipping:
            continue
        is_apparatus = _APPARATUS.fullmatch(section.title.rstrip(":")) and not (is_title and section.level == 1)
        skipping = section.level if is_apparatus else 0
        if not skipping:
            kept.append(section)
    return kept


def _defined_items(sections: Sequence[_Section]) -> list[Principle]:
    """The items, if each section is a group of several with their own names and definitions. Else none."""
    groups = [_items(section) for section in sections]
    items = [item for group in groups for item in group]
    defined = all(item.definition and len(item.name.split()) <= 4 for item in items)
    distinct = len({item.name for item in items}) == len(items)
    return items if defined and distinct and all(len(group) > 1 for group in groups) else []


def _items(section: _Section) -> list[Principle]:
    """A section's list items or table rows; or else its lines, if they read as a list and not as prose."""
    items = []
    for block in section.blocks:
        if block.type in ("bullet_list", "ordered_list"):
            items += [principle_from(_text(item), _bold(item)) for item in block.children if _text(item).strip()]
        elif block.type == "table":
            items += _rows(block)
    return items or _lines([block for block in section.blocks if block.type == "paragraph"])


def _rows(table: SyntaxTreeNode) -> Iterator[Principle]:
    for row in (row for part in table.children if part.type == "tbody" for row in part.children):
        cells = [text for cell in row.children if (text := _spaced(_text(cell))) and not text.rstrip(".").isdigit()]
        if cells:
            yield Principle(cells[0], " ".join(cells[1:2]))


def _lines(paragraphs: Sequence[SyntaxTreeNode]) -> list[Principle]:
    """The principles in paragraphs that are a list without bullets. Prose has none."""
    blocks = [[line.strip() for line in _text(each).splitlines() if line.strip()] for each in paragraphs]
    titled = [lines for lines in blocks if len(lines) > 1 and _is_name(lines[0]) and not _is_name(lines[1])]
    if len(titled) > max(1, len(blocks) / 2):
        return [Principle(_NUMBERING.sub("", name).rstrip(":"), " ".join(rest)) for name, *rest in titled]
    entries = [entry for lines in blocks for entry in _entries(lines)]
    named = [entry for entry in entries if _opens_with_name(entry)]
    bold = [principle_from(_text(each), _bold(each)) for each in paragraphs if _bold(each)]
    if len(named) > max(1, len(bold), len(entries) / 2):
        return [principle_from(entry) for entry in named]
    if len(bold) > 1:
        return bold
    are_sentences = len(entries) > len(blocks) and all(line[0].isupper() and line[-1] in ".!" for line in entries)
    if are_sentences or all(map(_is_name, entries)):
        return [principle_from(entry) for entry in entries]
    return []


def _entries(lines: Sequence[str]) -> list[str]:
    """A paragraph's lines, without any lead-in. One that opens with a name takes the lines that continue it."""
    entries: list[str] = []
    for line in lines:
        if entries and _opens_with_name(entries[-1]) and not _opens_with_name(line):
            entries[-1] += " " + line
        elif not line.endswith(":"):
            entries.append(line)
    return entries


def _is_name(line: str) -> bool:
    return len(line.split()) <= 6 and line[-1] not in ".!?," and not _NAME_ENDS.search(line)


def _opens_with_name(line: str) -> bool:
    name, *definition = _NAME_ENDS.split(line, maxsplit=1)
    return bool(_NUMBERING.match(line) or (definition and len(name.split()) <= 6))


def _definition(blocks: Sequence[SyntaxTreeNode]) -> str:
    """The opening paragraph, and what follows if that is brief or leads into a list. It is cut between sentences."""
    text = ""
    for block in blocks:
        if block.type in ("bullet_list", "ordered_list"):
            text += " " + "; ".join(_spaced(_text(item)).rstrip(".;") for item in block.children) + "."
        elif block.type in ("paragraph", "blockquote") and not _text(block).startswith("!!!"):
            text += " " + _text(block)
        if len(text.split()) >= 15 and not text.rstrip().endswith(":"):
            break
    first, *others = _SENTENCE_ENDS.split(_spaced(text))
    for sentence in others:
        if len(first) + len(sentence) > _MOST_DEFINITION_CHARACTERS:
            break
        first += " " + sentence
    return first


def _text(node: SyntaxTreeNode) -> str:
    """What a reader sees, without markup or footnote marks. A link with no text of its own shows its anchor."""
    if node.type in ("text", "code_inline"):
        return re.sub(r"\[\^\w+\]", "", node.content)
    if node.type in ("softbreak", "hardbreak"):
        return "\n"
    is_inline = node.type in ("inline", "strong", "em", "link")
    text = ("" if is_inline else "\n").join(map(_text, node.children))
    if node.type == "link" and text == "?":
        return '"' + str(node.attrs["href"]).lstrip("#").replace("_", " ") + '"'
    return text


def _bold(block: SyntaxTreeNode) -> str:
    """The bold text that a block opens with, if any."""
    for node in block.walk():
        if node.type == "strong":
            return _text(node)
        if node.type == "text" and node.content:
            break
    return ""


def _spaced(text: str) -> str:
    return " ".join(text.split())
