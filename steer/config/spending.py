"""The keys that limit what is spent."""

from pydantic import Field

from steer.io.yamlfile import Schema

DEFAULT_BUDGET_USD = 10.0
BUDGET_KEYS = ("budget_usd", "total_budget_usd")


class Spending(Schema):
    """US dollars: the most that a run and its resumptions may spend, and that all of an experiment's runs may."""

    budget_usd: float | None = Field(default=None, ge=0)
    total_budget_usd: float | None = Field(default=None, ge=0)

    @property
    def has_budget(self) -> bool:
        """Whether the user has set one."""
        return self.budget_usd is not None or self.total_budget_usd is not None

    def caps(self) -> dict[str, float]:
        """The budgets in force, by key."""
        if not self.has_budget:
            return {"budget_usd": DEFAULT_BUDGET_USD}
        return {key: cap for key in BUDGET_KEYS if (cap := getattr(self, key)) is not None}
