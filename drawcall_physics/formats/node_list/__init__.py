"""The scene as we have it, for the files of formats that cannot say all of it.

A file that we save lists our nodes too, with the traits that clones and saved worlds carry. So a
new kind of node needs no code here.
"""
