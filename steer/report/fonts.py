"""A slim copy of the figures' font.

matplotlib cuts the font down anew for every PDF. With the whole of DejaVu Sans, that takes longer than drawing does.
"""

import atexit
import tempfile
from functools import cache
from pathlib import Path

from fontTools import subset
from matplotlib.font_manager import FontProperties, findfont, fontManager

WHOLE, _SLIM = "DejaVu Sans", "DejaVu Sans Slim"
#: Latin-1, and the signs that figures use. Other characters come from the whole font.
_KEPT = "".join(map(chr, range(32, 256))) + "\N{MINUS SIGN}…←→↑↓†"
_FAMILY_NAMES = (1, 16)


@cache
def slim_family() -> list[str]:
    """A value for matplotlib's `font.family`. The copy lasts as long as the process."""
    folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    atexit.register(folder.cleanup)
    options = subset.Options(glyph_names=True, hinting=False)
    options.drop_tables += ["GPOS", "GSUB", "GDEF", "MATH", "FFTM", "kern"]
    for weight in ("normal", "bold"):
        with subset.load_font(findfont(FontProperties(family=[WHOLE], weight=weight)), options) as font:
            subsetter = subset.Subsetter(options)
            subsetter.populate(text=_KEPT)
            subsetter.subset(font)
            for name in font["name"].names:
                name.string = _SLIM if name.nameID in _FAMILY_NAMES else name.string
            font.save(path := Path(folder.name, f"{weight}.ttf"))
        fontManager.addfont(path)
    return [_SLIM, WHOLE]
