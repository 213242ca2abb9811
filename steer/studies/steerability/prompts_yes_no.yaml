# Under `ambiguous: false`, these take the place of their namesakes in prompts.yaml.
options: Yes or No
options_reordered: No or Yes
