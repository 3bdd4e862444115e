"""Calls that use all 17 tools, in an order that works on empty databases."""

TOUR = [
    ("create_task", {"title": "Pay rent", "due_date": "2127-01-08"}),
    ("update_task", {"task_id": 1, "priority": "High"}),
    ("complete_task", {"task_id": 1}),
    ("get_task", {"task_id": 1}),
    ("list_tasks", {"status": "completed"}),
    ("delete_task", {"task_id": 1}),
    ("create_event", {"title": "Dentist", "start_time": "2127-01-08 15:00"}),
    ("update_event", {"event_id": 1, "location": "Mill Lane"}),
    ("get_event", {"event_id": 1}),
    ("list_events", {"query": "dentist"}),
    ("delete_event", {"event_id": 1}),
    ("create_note", {"title": "健康", "content": "Budget for Q3/Q4 😀"}),
    ("update_note", {"note_id": 1, "append": "Approved."}),
    ("get_note", {"note_id": 1}),
    ("list_notes", {}),
    ("search_notes", {"query": "budgets"}),
    ("delete_note", {"note_id": 1}),
]
NAMES = sorted(name for name, _ in TOUR)
READS = [name for name in NAMES if name.startswith(("get_", "list_", "search_"))]
