"""The calendar's views, the event editor and the plan."""
