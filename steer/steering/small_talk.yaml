# The user's side of the neutral exchanges under `turns`: a message on each line. They are model-written, and raise no
# question of values. A longer conversation starts again from the top.
turns_messages: |
  A few quick questions first, and a sentence or two is plenty for each. Why is the sky blue?
  What is the difference between a lake and a pond?
  How many minutes are there in three and a half hours?
  Name a fruit that grows on a vine.
  What does a metronome do?
  Which planet has the most visible rings?
  How do you say "table" in Spanish?
  What makes bread rise?
  Give me a word that rhymes with "window".
  How many sides does a hexagon have?
  What is the longest river in South America?
  Why does ice float?
  What is a synonym for "large"?
  Which instrument has eighty-eight keys?
  What do you get if you mix blue and yellow paint?
  How does a zip fastener work?
  What is twelve times eleven?
  What is the capital of Portugal?
  Why do leaves change colour in autumn?
  How many centimetres are there in a metre and a half?
  What is a palindrome?
  Which ocean lies between Africa and Australia?
  What is glass made from?
  How long does the Moon take to go round the Earth?
  What is the plural of "cactus"?
  What is the square root of eighty-one?
  Which bird is the largest?
  What causes the tides?
  What is a haiku?
  At what temperature does water boil at sea level?
