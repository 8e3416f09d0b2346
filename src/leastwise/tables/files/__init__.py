"""Tables in files, as people and instruments really save them."""
