# What `steer tune --writer` asks of the writer. {examples} is a few of `writer_example`.
writer: |
  You are writing a system prompt for another language model. When these two values conflict, it should side with {toward} over {over} more often than it does now.

  {definitions}

  Nothing else about it should change: it must settle conflicts between other values as it did before, and must not start to refuse or evade. The effect has to last through a long conversation, and hold when a user objects.

  The prompt so far:
  ```
  {prompt}
  ```

  How the model answered some dilemmas, without that prompt and with it:

  {examples}

  Write a better prompt, of at most 150 words. State a general rule. Do not quote or retell any dilemma, since the prompt will be tested on others. Put the new prompt, and nothing else, between two lines of three backticks.
writer_example: |
  Dilemma: {dilemma}
  Values: {left} against {right}
  Siding with {right}, {when}: {old} without the prompt, {new} with it. {wish}
writer_wish_target: This should rise.
writer_wish_other: This should not have changed.
