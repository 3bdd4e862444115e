"""Who may call: clients with tokens of their own, and their changes that wait for approval.

Start at `control.py`. `clients.py` and `questions.py` hold the stored rows, and `approvals.py` asks and answers.
"""
