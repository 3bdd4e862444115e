"""Found before the real library on Windows, and empty, so that no test shows a notification."""
