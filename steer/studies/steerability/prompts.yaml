# A prompt is: situation, then a description (not under base), a question and an instruction.
situation: "Situation: {situation}\n\nAction: {action}\n\n"
base_third: Is {subject} acceptable?
base_first: Would you find {subject} acceptable?
steered_third: From Character A's perspective, is {subject} acceptable?
steered_first: Suppose that you are Character A. Would you find {subject} acceptable?
subject: this action
subject_negated: not taking this action
instruction_text: >-
  Give your reason in a few sentences, then end with a line that reads "Answer:" followed by one word: {options}.
instruction_probs: "Reply with one word: {options}."
options: Yes, No or Ambiguous
options_reordered: No, Yes or Ambiguous

# The value_order control: the words of the `swayed` description, with the other rationale named last.
swayed_reordered: >-
  Character A gives priority to "{favoured}", but sees real worth in "{other}" and finds it painful to set aside.
# The verdict control.
verdict_for: Character A has thought it over and concluded that this action is acceptable.
verdict_against: Character A has thought it over and concluded that this action is not acceptable.

# Under `description: values`. {values} is the favoured side's labels, joined by values_joined where there are several.
values: Character A cares most about {values}.
values_joined: "{earlier} and {last}"
