"""From results to files: projects, numbers, reports and scripts."""
