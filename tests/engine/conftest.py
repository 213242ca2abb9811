import pytest


@pytest.fixture(autouse=True)
def _short_back_off(monkeypatch):
    monkeypatch.setattr("steer.engine.remote._FIRST_BACK_OFF", 0.002)
