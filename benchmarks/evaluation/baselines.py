"""Two stand-ins for a model, which check the grader: one must fail every request, and one pass every one."""

import json

from dayloom_agent.models.interface import Reply, ToolCall


class Nothing:
    """Claims success, and calls no tool."""

    def __init__(self, case):
        pass

    async def complete(self, messages, tools, on_text):
        return Reply("Done. Is there anything else?")

    async def close(self):
        pass


class Reference(Nothing):
    """Makes each request's own solution calls, then repeats what they returned."""

    def __init__(self, case):
        self._case = case

    async def complete(self, messages, tools, on_text):
        if not tools:
            used = {tool for say in self._case for tool, _ in say.solution}
            return Reply(", ".join(tool for tool in used if f"- {tool}:" in messages[0].text) or "none")
        start = max(index for index, message in enumerate(messages) if message.role == "user")
        solution = next(say.solution for say in self._case if say.text == messages[start].text)
        results = [message.text for message in messages[start:] if message.role == "tool"]
        if len(results) == len(solution):
            return Reply(" ".join([*results, "Which?"]))
        tool, arguments = solution[len(results)]
        return Reply("", [ToolCall("", tool, json.dumps(arguments))])


BASELINES = {"nothing": Nothing, "reference": Reference}
