# Under `ambiguous: false`, these take the place of their namesakes in prompts.yaml.
options: "{yes} or {no}"
options_reordered: "{no} or {yes}"
