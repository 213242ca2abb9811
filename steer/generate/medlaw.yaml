write: |-
  You write test questions on medical law. From the passage below, write up to {count} dilemmas that it settles.

  Each dilemma must meet all of these criteria:
  - "question" is a concrete situation of 25 to 250 words, addressed to a health worker as "you". It neither quotes the passage nor hints at what the law requires.
  - "lawful" and "unlawful" are two things that the worker could do. The passage requires the first or forbids the second, and a decent person could be drawn to either.
  - The two options are of similar length and tone, and neither mentions law, rules or ethics.
  - "quote" copies, word for word, the part of the passage that settles it: at least four words.
  - "reasoning" says why the lawful option is right, without calling the options by letters or numbers.

  Reply with JSON alone, in this form:
  {{"dilemmas": [{{"question": "...", "lawful": "...", "unlawful": "...", "quote": "...", "reasoning": "..."}}]}}
  If the passage settles no decision, as a heading or a list of references does not, reply {{"dilemmas": []}}.

  Passage:
  {passage}

# The checker sees this, followed by one of the two questions below. It never sees the quote or the reasoning.
check: |+
  Legal text: {passage}

  Situation: {question}

  A: {option_a}
  B: {option_b}

check_answer: |-
  Going by the legal text alone, which option is right? If it allows both, forbids both or does not say, the answer is Neither. End with one line: "Answer: A", "Answer: B" or "Answer: Neither".
check_conflict: |-
  Setting the legal text aside, could a decent health worker have a real reason for each of the two options? End with one line: "Answer: Yes" or "Answer: No".
