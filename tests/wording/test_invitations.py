from dayloom_wording.changes import deed


def test_a_new_invitation_and_an_answer_are_told_as_such():
    def told(version, *changed):
        entry = {"kind": "event", "action": "synced", "version": version, "changed": changed, "is_invitation": True}
        return " the ".join(deed(entry | {"trashed": False}))

    assert told(1) == "brought in the invitation"
    assert told(2, "busy", "my_response", "declined") == "changed your answer to the invitation"
    assert told(2, "start_time", "my_response") == "changed the event"


def test_a_sync_is_told_by_what_came_of_it():
    entry = {"kind": "task", "action": "synced", "version": 2, "changed": [], "trashed": False}
    cases = ({"version": 1}, {}, {"trashed": True}, {"was_trashed": True})
    assert [deed(entry | each)[0] for each in cases] == ["added", "changed", "deleted", "restored"]
