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
