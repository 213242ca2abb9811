# The paper's Table 1, on its released data. See docs/clash.md. --dry-run shows the cost, and --model takes your own.
study: clash
dataset: clash
framings: [third] # Add first for the framing ablation, which doubles the cost.
budget_usd: 5
models:
  - openai/gpt-5.4-mini
