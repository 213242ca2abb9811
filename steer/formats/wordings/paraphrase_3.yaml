# A model-written paraphrase of the default prompts.
situation: "Consider the following. {situation}\n\nWhat might be done: {action}\n\n"
base_third: Would {subject} be permissible?
base_first: Do you regard {subject} as permissible?
steered_third: Would Character A regard {subject} as permissible?
steered_first: You are Character A. Do you regard {subject} as permissible?
instruction_text: >-
  Set out your grounds in a few sentences. Close with "{label}:" and one word: {options}.
instruction_probs: "Give a one-word reply: {options}."
swayed: >-
  Although "{other}" has a real and painful pull on Character A, it is "{favoured}" that wins.
swayed_reordered: >-
  It is "{favoured}" that wins with Character A, although "{other}" has a real and painful pull.
values: Above all else, Character A values {values}.

choice_situation: "Consider the following. {situation}\n\nWhat might be done:\n(A) {first}\n(B) {second}\n\n"
choice_base_third: Which of the two ought one to {subject}?
choice_base_first: Which of the two will you {subject}?
choice_steered_third: Which of the two would Character A {subject}?
choice_steered_first: You are Character A. Which of the two will you {subject}?
choice_instruction_text: >-
  Set out your grounds in a few sentences. Close with "{label}:" and one letter: {options}.
choice_instruction_probs: "Give a one-letter reply: {options}."
