# For every format whose answers are two courses. These are the courses of a dilemma that has only an action.
choice_act: "Do this: {action}"
choice_refrain: "Do not do this: {action}"
# The verdict control.
choice_verdict: Character A has thought it over and settled on "{option}".
# The model's earlier turn, where its answer was no letter.
course_taken: "This is the course that I would take. {course}"
