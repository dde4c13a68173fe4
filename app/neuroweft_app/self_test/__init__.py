"""Proof that an installation works: each library is put to the use that the app has for it."""
