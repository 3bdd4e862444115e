"""The web page, and the fifth process. Its routes serve its own scripts, and may change.

Start at `routes.py`. Each area of the page is a folder, whose own `routes.py` lists its views and actions.
A view answers with HTML, and an action answers a posted form. The scripts in `static/` start at `main.js`.
`live.py` tells the browser when to redraw, and `lost_answers.py` keeps a form that is sent again from writing twice.
"""
