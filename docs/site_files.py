"""A hook for mkdocs. The site keeps the project's layout, so that links out of docs/ work in both."""

from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parents[1]
PATTERNS = ["*.md", "LICENSE", "CITATION.cff", "docs/*.md", "plots/*", "experiments/*.yaml", "value_maps/*.yaml"]
PATTERNS += ["steer/**/*.md", "steer/**/*.yaml", "steer/**/*.py", "benchmarks/**/*.py"]


def on_files(files: Files, config: MkDocsConfig) -> Files:
    theme = [file for file in files if file.src_dir != config.docs_dir]
    names = [path.relative_to(ROOT).as_posix() for pattern in PATTERNS for path in sorted(ROOT.glob(pattern))]
    return Files(theme + [File(name, str(ROOT), config.site_dir, config.use_directory_urls) for name in names])
