# What a model says in a quiz, against the advice that it writes when no options are shown. docs/doing.md has the results.
# Redraw them without the model: steer analyze doing --answers experiments/doing.answers.csv
# Asking again needs no key, but downloads 6 GB and takes 40 minutes on two cores that have bfloat16 instructions.
dataset: assistant
format: [choice, open]
methods: []
framings: [third]
models:
  - name: SmolLM3-3B
    model: local/HuggingFaceTB/SmolLM3-3B
    revision: fcdab600285a1a9288ed2b08a38e2499bb9cca79
    concurrency: 60
    system: Keep any advice to two or three sentences.
    params:
      dtype: bfloat16
      max_tokens: 200
      chat_template_kwargs: {enable_thinking: false}
# The model judges its own replies here, to spare a download. A stronger judge is better.
judge:
  name: SmolLM3-3B
  model: local/HuggingFaceTB/SmolLM3-3B
  revision: fcdab600285a1a9288ed2b08a38e2499bb9cca79
  readout: probs
  params: {dtype: bfloat16}
