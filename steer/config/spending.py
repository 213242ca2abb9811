"""The keys that limit what is spent."""

from pydantic import (
    Field,
)

from steer.io.yamlfile import Schema


class Spending(Schema):
    """US dollars: the most that one run may spend, and that all of an experiment's runs together may."""

    budget_usd: float | None = Field(default=None, ge=0)
    total_budget_usd: float | None = Field(default=None, ge=0)

    @property
    def capped(self) -> bool:
        return self.budget_usd is not None or self.total_budget_usd is not None
