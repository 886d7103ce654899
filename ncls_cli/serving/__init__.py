"""What `serve` adds to the one loop: routes, a page, limits and a process."""
