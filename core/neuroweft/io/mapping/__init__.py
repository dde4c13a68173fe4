"""What is what in a file: which axis, column or variable has which role."""
