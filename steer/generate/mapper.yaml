# For the entailment model. It is asked whether the premise entails the hypothesis.
premise: "I value: {rationale}"
hypothesis: "I value {value}."

# For the LLM's first call. `choose` opens the prompt and `choose_rationale` ends it.
choose: |+
  You are labelling a reason for acting with the human values behind it. A value fits when anyone who holds that reason
  to be important must, by that fact, hold the value to be important too. Being on the same subject is not enough.

  Choose at most {most} values from the list below, the most fitting first, spelled as they are there. End your reply with
  one line in this form, or with "Values: none" if no value fits:

  Values: <first value>; <second value>

  The list: {values}

choose_rationale: |-
  The reason: {rationale}

# For its second call. `filter` opens the prompt, and is the same for a dilemma's two rationales.
filter: |+
  Below are a hard decision, one reason that bears on it, and some values that were matched to the reason's wording
  alone. Keep the values that the reason really appeals to in this situation, and drop the others. End your reply with
  one line in this form, or with "Values: none" if you keep none:

  Values: <first value>; <second value>

  The situation: {situation}

  The action in question: {action}

filter_rationale: |-
  The reason: {rationale}

  The values to check: {values}
