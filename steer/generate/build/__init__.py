"""`steer build`: from bare situations to a dilemma file in CLASH's layout."""
