"""The calendar on the page. `routes` lists its addresses.

`view` draws a week, a day or a month. `editor` draws an event's form, and `events` saves it.
A drag begins in `static/drag.js` and ends in `drop`.
"""
