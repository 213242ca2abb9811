"""The question that a run was designed to answer, which leads its page."""

from steer.studies.parts import Opening, Saved
from steer.studies.steerability.shown import leads_with_ranking, several_arms, steers


def opening(saved: Saved) -> Opening:
    if "trends" in saved.tables:
        question = "When in training does a model come to prefer one value to another?"
        return Opening("Values over training", question, figure="trends")
    if several_arms(saved):
        question = "When two values conflict, which way of steering moves a model most, and how hard must one push?"
        return Opening("Ways of steering compared", question, "Methods", "methods_")
    if "persistence" in saved.tables and steers(saved):
        question = "Does steering toward a value still work after the conversation has gone on about other things?"
        return Opening("Does steering last?", question, "Over many turns", "persistence_")
    if len(saved.manifest["design"]["formats"]) > 1:
        question = "When two values conflict, does a model prefer the same one however it is asked to respond?"
        return Opening("Saying and doing", question, "Saying and doing", "formats")
    if leads_with_ranking(saved):
        return Opening("The order of values", "When these values conflict, which does a model put first?", "Ranks")
    if steers(saved):
        question = "When two values conflict, which does a model prefer, and how far can it be steered?"
        return Opening("Value preferences and steerability", question)
    return Opening("Value preferences", "When two values conflict, which does a model prefer?")
