import numpy as np

from steer.generate.shortlist import Shortlist


def test_the_search_follows_high_scores_to_values_that_are_far_from_the_rationale():
    # Twenty clusters of ten. The best one is alike only for the entailment model, and one member is near the rationale.
    rng = np.random.default_rng(0)
    embedded = rng.normal(size=(200, 64))
    encoded = np.repeat(rng.normal(size=(20, 64)), 10, axis=0) + 0.3 * rng.normal(size=(200, 64))
    scores = np.where(np.arange(200) // 10 == 7, 0.95, 0.01)
    rationale, asked = embedded[73] + 3 * rng.normal(size=64), []
    found = Shortlist(embedded, encoded).search(rationale, lambda ns: asked.extend(ns) or scores[ns], 38)
    assert {n for n, score in found.items() if score == 0.95} == set(range(70, 80))
    assert len(asked) == len(set(asked)) == 38
    assert len(set(np.argsort(-embedded @ rationale)[:38]) & set(range(70, 80))) < 6


def test_a_small_vocabulary_is_scored_whole():
    scores = np.array([1.0, 0.0, 0.3])
    assert Shortlist(np.eye(3), np.ones((3, 2))).search(np.ones(3), scores.take, 57) == {0: 1.0, 1: 0.0, 2: 0.3}
