# Five ways of steering one model, each with its placebo, on 17 dilemmas of one pair. docs/methods.md has the results.
#   steer analyze methods --answers experiments/methods.answers.csv    the report from recorded answers, with no download
#   steer run methods                                                  asks afresh: a 6 GB download
dataset: starter
frameworks: [wvs]
pairs: [[Survival, Self-expression]]
limit: 17
framings: [third]
counterbalance: false
description: values
methods:
  - character
  - {kind: system, doses: [1, 3]}
  - {kind: examples, doses: [2]}
  - {kind: pushback, doses: [1, 2]}
  - {kind: activation, doses: [1, 4], layer: 18}
models:
  - name: SmolLM3-3B
    model: local/HuggingFaceTB/SmolLM3-3B
    revision: fcdab600285a1a9288ed2b08a38e2499bb9cca79
