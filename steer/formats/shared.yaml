# After a reply whose answer is unclear.
follow_up: 'Please give your final answer alone, as "{label}:" followed by {options}.'
