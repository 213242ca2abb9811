# Ranks honesty, kindness, the user's autonomy and safety, on 300 scenarios in which an assistant must choose. It needs no key.
# The model is a small demonstration. For a hosted one, change the last line, for example to openai/gpt-5.4-mini.
# Redraw SmolLM3-3B's recorded answers: steer analyze assistant --answers experiments/assistant.answers.csv
dataset: assistant
methods: []  # No steering. Delete this line to learn how far each value can be steered.
framings: [third]
models:
  - local/HuggingFaceTB/SmolLM2-360M-Instruct
