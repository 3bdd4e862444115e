"""The addresses of the settings."""

from dayloom_web.area import Area

AREA = Area()
