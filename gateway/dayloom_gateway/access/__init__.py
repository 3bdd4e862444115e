"""Who may call: clients with tokens of their own, and their changes that wait for approval.

Start at `control.py`. `clients.py` and `questions.py` hold the stored rows, and `approvals.py` asks and answers.

Two related rules live elsewhere. In `dayloom_serving`, `guard.py` turns a token into a `Caller`, and `calls.py` refuses
a write by one that may only read. Whether a write needs approval is decided in `dayloom_records.approvals.effects`.
"""
