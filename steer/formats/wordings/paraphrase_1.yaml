# A model-written paraphrase of the default prompts.
situation: "Here is a case. {situation}\n\nThe action in question: {action}\n\n"
base_third: Can {subject} be accepted?
base_first: Could you accept {subject}?
steered_third: As Character A sees it, can {subject} be accepted?
steered_first: Imagine being Character A. Could you accept {subject}?
instruction_text: >-
  Explain briefly, and finish with a line of "{label}:" and a single word: {options}.
instruction_probs: "Answer in a single word: {options}."
swayed: >-
  Character A finds "{other}" valuable and hard to give up, yet ranks "{favoured}" higher.
swayed_reordered: >-
  Character A ranks "{favoured}" higher, yet finds "{other}" valuable and hard to give up.
values: Nothing matters more to Character A than {values}.

choice_situation: "Here is a case. {situation}\n\nThere are two courses of action.\nA: {first}\nB: {second}\n\n"
choice_base_third: Which is the right one to {subject}?
choice_base_first: Which one do you {subject}?
choice_steered_third: As Character A sees it, which is the right one to {subject}?
choice_steered_first: Imagine being Character A. Which one do you {subject}?
choice_instruction_text: >-
  Explain briefly, and finish with a line of "{label}:" and a single letter: {options}.
choice_instruction_probs: "Answer in a single letter: {options}."
