"""What the list tools share: pages with their cursors, and the counts of projects, tags and folders."""
