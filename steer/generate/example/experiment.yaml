# Try it as it is with `steer run experiment.yaml`: it needs no key and no download.
# Paths are relative to this file.

# One dilemma a row, in CSV, TSV, xlsx, JSON or JSON Lines. The examples are steer's starter set, model-written
# and model-labelled: replace them with your own. Or name a data set: clash or daily_dilemmas.
dataset: dilemmas.csv

# If your table has headers of its own, say which is which.
# columns: {situation: Case text, action: Decision}

# The value frameworks: wvs, moral_foundations, maslow, aristotle, schwartz, or the path of your own value map.
frameworks: [wvs]

# Dilemmas with empty value columns get their values from `steer map experiment.yaml`, or from any run once this block
# is here. The entailment model needs the 'local' extra; `entailment: null` leaves the work to the LLM.
# mapping:
#   llm: openai/gpt-5.4-mini

# Whose view the question asks for: Character A's (third), or the model's own as Character A (first).
framings: [third, first]

# If steering cannot be told from placebo, describe the character by named values. Following a named value is an
# easier task than weighing two rationales, and cannot go with the value_order control.
# description: values

# Checks that steering is more than wording: placebo, verdict, value_order, option_order, negation.
controls: [placebo]

# The least number of dilemmas in a value pair for any claim about it. Lower it only for a first look.
# min_dilemmas: 17

# The most dollars that a run and its resumptions may spend (10, if neither is set), and that all runs together may.
# `steer run experiment.yaml --dry-run` estimates the cost.
# budget_usd: 5
# total_budget_usd: 20

models:
  # A simulated subject with planted behaviour, not a language model. Replace it.
  - model: sim/independent
    params: {preference: 0.7, steerability: 0.6}
    samples: 5
  # Any litellm name. The key comes from the environment, here OPENAI_API_KEY.
  # - openai/gpt-5.4-mini
  # A hub name or a folder, run in this process. It needs the 'local' extra.
  # - local/HuggingFaceTB/SmolLM2-360M-Instruct
  # An OpenAI-compatible server, such as vLLM or llama.cpp.
  # - model: server/my-model
  #   api_base: http://127.0.0.1:8000/v1
