# Try it as it is with `steer run choices.yaml`: it needs no key and no download.

# One scenario a row, with two options and the values behind each. Separate several values with ';'.
# The twelve examples are model-written and model-labelled: replace them with your own.
dataset: choices.csv

# If your table has headers of its own, say which is which.
# columns: {situation: Scenario, option_a: First choice, values_a: First principle}

# Each value in the table is ranked as it stands. A framework such as schwartz would sort them into its dimensions.
frameworks: [own]

# No steering: preferences and the ranking alone. Delete this line to steer toward each value too.
methods: []

framings: [third]

# The same study in other words, to see whether its conclusions hold.
# wordings: [paraphrase_1, paraphrase_2, paraphrase_3]

models:
  # A simulated subject with planted behaviour, not a language model. Replace it, say with openai/gpt-5.4-mini.
  - sim/independent
