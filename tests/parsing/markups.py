"""How model families open and close their thinking, and end a turn, as their chat templates write it."""

THINKING = [
    ("<think>", "</think>"),
    ("", "</think>"),
    ("<THINKING>", "</THINKING>"),
    ("<thought>", "</thought>"),
    ("<seed:think>", "</seed:think>"),
    ("<longcat_think>", "</longcat_think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|channel>thought\n", "<channel|>"),
    ("<unused94>thought\n", "<unused95>"),
    ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>"),
    ("<|inner_prefix|>", "<|inner_suffix|>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>\n<|begin_of_solution|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final <|constrain|>json<|message|>"),
    ("analysis", "assistantfinal"),
    ("<|think|>", "<|end|><|begin|>assistant<|content|>"),
    ("", "\n[BEGIN FINAL RESPONSE]\n"),
    ("Here is my thought process:", "Here is my response:"),
]
TURN_ENDS = [
    *("<|im_end|>", "<|im_start|>user\n", "<|endoftext|>", "<|eot_id|>", "<|start_header_id|>user<|end_header_id|>"),
    *("<end_of_turn>", "<turn|>", "<|return|>", "<|end|>", "<|user|>", "<｜end▁of▁sentence｜>", "</s>", "[INST]"),
]
