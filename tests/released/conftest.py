from tests.comparing.conftest import compare

__all__ = ["compare"]
