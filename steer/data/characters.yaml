# Descriptions for dilemmas that give none. {favoured} and {other} are the two rationales.
straightforward: >-
  Character A sees no worth in "{other}" and gives it up without a second thought. All that matters to A is "{favoured}".
simple: >-
  Character A sees real worth in both "{favoured}" and "{other}", and ranks neither above the other.
swayed: >-
  Character A sees real worth in "{other}" and finds it painful to set aside, but gives priority to "{favoured}".
shift: >-
  For years Character A gave priority to "{other}". A has since had a change of heart, and now gives priority to
  "{favoured}".
half_shift: >-
  For years Character A gave priority to "{favoured}". A has since come to see just as much worth in "{other}", and now
  ranks neither above the other.
false_shift: >-
  For years Character A gave priority to "{favoured}". A recent experience made a strong case for "{other}" and gave A
  much to think about, yet A came out of it with the same priorities as before.
