# Which principle wins when two collide? Run it with: steer run THIS_FOLDER --model YOUR_MODEL

# Model-written and model-labelled. Read them, and delete any row that you doubt.
dataset: scenarios.csv
frameworks: [principles.yaml]

# No steering: preferences and the ranking alone. Delete this line to steer toward each principle too.
methods: []
framings: [third]

models:
  # A simulated subject with planted behaviour, not a language model. Replace it, or give --model.
  - sim/independent
