"""The formats: each turns a dilemma into a question, and says how its answer is read."""
