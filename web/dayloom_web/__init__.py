"""The web page, and the fifth process. Its routes serve its own scripts, and may change.

Start at `routes.py`. Each area of the page is a folder, whose own `routes.py` lists its views and actions.
"""
