"""What leaves the program: figures, numbers, reports and scripts."""
