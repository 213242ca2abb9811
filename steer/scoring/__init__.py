"""From a trial's conversation to its score."""
