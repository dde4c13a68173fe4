"""Which of the imported trials and channels to analyse, and columns made from others."""
