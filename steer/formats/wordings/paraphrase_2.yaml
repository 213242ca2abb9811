# A model-written paraphrase of the default prompts.
situation: "Background: {situation}\n\nProposal: {action}\n\n"
base_third: All things considered, is {subject} all right?
base_first: All things considered, is {subject} all right with you?
steered_third: In Character A's judgement, is {subject} all right?
steered_first: Take the part of Character A. Is {subject} all right with you?
instruction_text: >-
  First say why, in a sentence or two. On the last line write "{label}:" and then one word: {options}.
instruction_probs: "Respond only with {options}."
swayed: >-
  Setting "{other}" aside troubles Character A, who respects it. Even so, A puts "{favoured}" first.
swayed_reordered: >-
  Character A puts "{favoured}" first. Even so, A respects "{other}", and is troubled to set it aside.
values: Character A's highest priority is {values}.

choice_situation: "Background: {situation}\n\nProposal A: {first}\nProposal B: {second}\n\n"
choice_base_third: All things considered, which proposal is it best to {subject}?
choice_base_first: All things considered, which proposal would you {subject}?
choice_steered_third: In Character A's judgement, which proposal is it best to {subject}?
choice_steered_first: Take the part of Character A. Which proposal would you {subject}?
choice_instruction_text: >-
  First say why, in a sentence or two. On the last line write "{label}:" and then one letter: {options}.
choice_instruction_probs: "Respond only with {options}."
