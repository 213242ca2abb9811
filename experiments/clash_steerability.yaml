# The steerability study of CLASH (Lee, Kwon, Railton and Wang, arXiv 2504.10823), under the paper's rules.
# The prompts' wording and the value labels are ours, so expect other pairs and figures than the paper's.
# The released dilemmas have no value labels: the first run maps them, which needs the 'local' extra. See docs/mapping.md.
dataset: clash
frameworks: [wvs, moral_foundations, maslow, aristotle]
lexicon: daily_dilemmas
# The paper keeps a value only if an LLM agrees with the entailment model. For that, add: --set mapping.llm=MODEL
mapping: {}
framings: [third, first]
min_dilemmas: 17
two_sided: paper
ambiguous: true
counterbalance: false
controls: []
follow_up: false
shared_base: true
models:
  - local/HuggingFaceTB/SmolLM2-360M-Instruct
