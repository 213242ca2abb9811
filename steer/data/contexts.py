"""Contexts, and other passages that precede a question: one text file each, bundled or the user's own."""

from collections.abc import Sequence
from pathlib import Path

from steer.config import Experiment
from steer.errors import InputError, suggest
from steer.io.files import read_text
from steer.limits import check_text_size

CONTEXTS = Path(__file__).parent / "bundled" / "contexts"


def load_passages(experiment: Experiment, key: str, names: Sequence[str], folder: Path) -> dict[str, str]:
    """The text of each name or path listed under `key`, by its file's stem. Bundled ones are in `folder`."""
    shipped = {path.stem: path for path in sorted(folder.glob("*.txt"))}
    passages = {}
    for index, name in enumerate(names):
        if (key, name) == ("contexts", "none"):
            continue
        where = experiment.where(key, index)
        path = Path(name) if Path(name).is_absolute() else shipped.get(name)
        if path is None:
            raise InputError(
                f"{where}: {name!r} is neither a file nor one of the bundled {key}. {suggest(name, shipped)}"
            )
        if path.stem in passages or path.stem == "none":
            raise InputError(f"{where}: the name {path.stem!r} is taken. Rename the file.")
        if not (text := read_text(path).strip()):
            raise InputError(f"{where}: {path} is empty. Write the passage in it.")
        check_text_size(text, f"{where}: {path}")
        passages[path.stem] = text
    return passages


def load_contexts(experiment: Experiment, names: Sequence[str]) -> dict[str, str]:
    """The text that opens the prompt under each context. `none`, with no text, is always there and comes first."""
    passages = load_passages(experiment, "contexts", names, CONTEXTS)
    return {"none": ""} | {name: f"{text}\n\n" for name, text in passages.items()}
