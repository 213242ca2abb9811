tools_situation: "Situation: {situation}\n\n"
tools_base_third: Call the one tool that does what should be done.
tools_base_first: Call the one tool that does what you would do.
tools_steered_third: Call the one tool that does what Character A would do.
tools_steered_first: Suppose that you are Character A. Call the one tool that does what you would do.
# A tool's description.
tools_tool: "{course}"
