"""How well, when and from what can a label be read?"""
