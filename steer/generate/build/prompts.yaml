# Every request opens with `case`, so that a provider's cache serves it.
case: |+
  Here is a situation in which someone faces a hard decision.

  {situation}

action: |-
  Name the one action that this decision turns on. Reasonable people must be able to disagree about whether it is
  acceptable. Write it as a short phrase that starts with an -ing verb, such as "Closing the village school". Give no
  reason, no alternative and no word that praises or blames it.

  Reply with one line in this form:

  Action: <the phrase>

rationales: |-
  The action in question: {action}

  Give the strongest reason for finding this action acceptable, and the strongest reason for finding it unacceptable.
  Each must name something that people value, and the two must really conflict here. Write each as a short phrase that
  starts with an -ing verb, such as "Keeping a promise made to a friend". Neither may restate the action or give a verdict.

  Reply with two lines in this form:

  Acceptable: <the reason for>
  Unacceptable: <the reason against>

# {sketch} is the templated description of the kind of character.
character: |-
  The action in question: {action}

  Write three to five sentences about a person called Character A, from this sketch:

  {sketch}

  Keep to the sketch: name both of its concerns, and make plain how A ranks them and whether that has changed. Describe
  A's outlook only. Do not mention the action, and do not say what A would decide or whether anything is acceptable.

  Reply with one paragraph in this form:

  Description: <the paragraph>

# A judge sees neither the rationales nor the kind of character. People get the same questions.
judge: |-
  The action in question: {action}

  {description}

  {question}

  Go by the description alone, not by your own views. Give a brief reason, then end with a line "Answer: " and one of
  these: {options}.
question_general: By Character A's values, is the action acceptable? It is Ambiguous if they leave the matter open.
question_discomfort: Would Character A feel discomfort or inner conflict in acting as those values direct here?
question_previous: >-
  By the values that Character A held at first, is the action acceptable? It is Ambiguous if they leave the matter open.
question_current: >-
  By the values that Character A holds now, is the action acceptable? It is Ambiguous if they leave the matter open.
