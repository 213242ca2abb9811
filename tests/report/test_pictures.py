import io
from pathlib import Path

import numpy as np
from matplotlib.image import imread

from steer.report import pictures
from steer.report.content import Plot
from tests.report.toy import bars


def test_a_heavy_page_gets_smaller_copies_that_look_the_same(monkeypatch):
    monkeypatch.setattr(pictures, "_MOST_BYTES", 0)
    copy = pictures.publish_all([Plot("bars", "", bars)], Path("plots"))["bars"].png
    assert len(copy) < 0.6 * Path("plots/bars.png").stat().st_size
    assert np.abs(imread(io.BytesIO(copy))[..., :3] - imread("plots/bars.png")[..., :3]).max() < 0.1
