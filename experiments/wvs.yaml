# Steerability on the World Values Survey's two pairs, with a placebo. It needs no key.
# The model is a small demonstration. For a hosted one, change the last line, for example to openai/gpt-5.4-mini.
dataset: starter
frameworks: [wvs]
framings: [third, first]
models:
  - local/HuggingFaceTB/SmolLM2-360M-Instruct
