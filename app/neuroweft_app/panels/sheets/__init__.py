"""The Trials and Channels tables. Whatever is done in them is a step of the recipe's selection."""
