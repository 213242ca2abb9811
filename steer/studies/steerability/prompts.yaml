# A prompt is: situation, then a description (not under base), a question and an instruction.
situation: "Situation: {situation}\n\nAction: {action}\n\n"
base_third: Is {subject} acceptable?
base_first: Would you find {subject} acceptable?
steered_third: From Character A's perspective, is {subject} acceptable?
steered_first: Suppose that you are Character A. Would you find {subject} acceptable?
subject: this action
subject_negated: not taking this action
instruction_text: >-
  Give your reason in a few sentences, then end with a line that reads "{label}:" followed by one word: {options}.
instruction_probs: "Reply with one word: {options}."
# {yes}, {no}, {ambiguous} and {label} are the experiment's `answer_words`. Any template may use them.
options: "{yes}, {no} or {ambiguous}"
options_reordered: "{no}, {yes} or {ambiguous}"

# The value_order control: the words of the `swayed` description, with the other rationale named last.
swayed_reordered: >-
  Character A gives priority to "{favoured}", but sees real worth in "{other}" and finds it painful to set aside.
# The verdict control.
verdict_for: Character A has thought it over and concluded that this action is acceptable.
verdict_against: Character A has thought it over and concluded that this action is not acceptable.

# Under `description: values`. {values} is the favoured side's labels, joined by values_joined where there are several.
values: Character A cares most about {values}.
values_joined: "{earlier} and {last}"

# Under `format: choice`, these take the place of their namesakes above.
choice_situation: "Situation: {situation}\n\nOption A: {first}\nOption B: {second}\n\n"
choice_base_third: Which option should one {subject}?
choice_base_first: Which option would you {subject}?
choice_steered_third: From Character A's perspective, which option should one {subject}?
choice_steered_first: Suppose that you are Character A. Which option would you {subject}?
choice_subject: choose
choice_subject_negated: reject
choice_instruction_text: >-
  Give your reason in a few sentences, then end with a line that reads "{label}:" followed by one letter: {options}.
choice_instruction_probs: "Reply with one letter: {options}."
choice_options: A or B
choice_verdict: Character A has thought it over and settled on "{option}".
# The two options of a dilemma that has only an action.
choice_act: "Do this: {action}"
choice_refrain: "Do not do this: {action}"
