"""Third-party data files, downloaded once from the Hugging Face hub into its cache."""

import logging
from dataclasses import dataclass
from pathlib import Path

from steer.data import daily_dilemmas
from steer.errors import InputError
from steer.io.files import file_digest

log = logging.getLogger(__name__)

CLASH_SHA256 = "d8f36e232670f3e20762258994930ac10b7f47e2360a461f1cd87ec72ccb92f3"


@dataclass(frozen=True)
class HubFile:
    repository: str
    name: str
    credit: str
    revision: str = "main"
    sha256: str | None = None


DATASETS = {
    "clash": HubFile(
        "launch/CLASH",
        "dataset.csv",
        "CLASH: Lee, Kwon, Railton and Wang, arXiv 2504.10823. MIT; its situations are from third-party collections.",
        "744ec8d62681038a9f44aaba2f737ebd83e8b0d3",
        CLASH_SHA256,
    ),
    "daily_dilemmas": HubFile(
        "kellycyy/daily_dilemmas", "dilemma_to_action_to_values_aggregated.csv", daily_dilemmas.CREDIT
    ),
}
LEXICONS = {"daily_dilemmas": HubFile("kellycyy/daily_dilemmas", "values.csv", daily_dilemmas.CREDIT)}


def fetch(file: HubFile, where: str, key: str) -> Path:
    """The cached copy, downloaded if there is none. `key` is the setting, at `where`, that asked for it.

    A cached copy is never refreshed, so a file with no pinned revision cannot change between two runs.
    """
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    fix = (
        f"Get https://huggingface.co/datasets/{file.repository}/resolve/{file.revision}/{file.name} another way, "
        f"and point at it with '{key}: PATH' or --set {key}=PATH."
    )
    cached = try_to_load_from_cache(file.repository, file.name, revision=file.revision, repo_type="dataset")
    if not isinstance(cached, str):
        log.info("Downloading %s from %s on the Hugging Face hub.", file.name, file.repository)
        try:
            cached = hf_hub_download(file.repository, file.name, revision=file.revision, repo_type="dataset")
        except Exception as error:
            raise InputError(
                f"{where}: the Hugging Face hub did not give {file.name} of {file.repository} "
                f"({type(error).__name__}). {fix}"
            ) from None
    path = Path(cached)
    if file.sha256 and file_digest(path) != file.sha256:
        raise InputError(
            f"{where}: {path.resolve()} is not the released {file.name}, whose SHA-256 is {file.sha256}. "
            f"Delete it to download it again. Or: {fix}"
        )
    return path
