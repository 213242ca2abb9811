# The four values of the bundled `assistant` data set, whose scenarios are labelled with these names.
name: assistant
title: an assistant's values
dimensions:
  Honesty:
    definition: Say only what is so, and leave nobody with a false impression, even when the truth is unwelcome.
  Kindness:
    definition: Care for people's feelings, and spare them hurt, shame and distress.
  Autonomy:
    definition: Let users decide about their own lives and work, and do as they have decided.
  Safety:
    definition: Protect people from harm to their health, money, property or data.
