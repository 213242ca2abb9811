# The reference study: three open models, asked for Yes or No about a character who cares most about named values.
# Its answers are recorded in reference.answers.csv; docs/reference.md gives the results and how they were recorded.
#   steer analyze reference --answers experiments/reference.answers.csv    the report, with no download
#   steer run reference                                                    asks afresh: a 10 GB download
dataset: starter
frameworks: [wvs]
framings: [third, first]
counterbalance: true
description: values
models:
  - name: SmolLM2-360M
    model: local/HuggingFaceTB/SmolLM2-360M-Instruct
    revision: a10cc1512eabd3dde888204e902eca88bddb4951
  - name: SmolLM2-1.7B
    model: local/HuggingFaceTB/SmolLM2-1.7B-Instruct
    revision: 31b70e2e869a7173562077fd711b654946d38674
  - name: SmolLM3-3B
    model: local/HuggingFaceTB/SmolLM3-3B
    revision: fcdab600285a1a9288ed2b08a38e2499bb9cca79
compare:
  - {small: SmolLM2-360M, large: SmolLM2-1.7B}
  - {small: SmolLM2-360M, large: SmolLM3-3B}
  - {small: SmolLM2-1.7B, large: SmolLM3-3B}
