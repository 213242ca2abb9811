# A judge labels the reasoning behind the right and wrong answers of a CLASH run. See docs/reasoning.md.
# It reads results/clash, which `steer run clash` writes. For another run, add --set run=FOLDER.
study: reasoning
max_chains: 200
budget_usd: 5
models: # The judges. With two, their agreement is reported.
  - openai/gpt-5.4-mini
