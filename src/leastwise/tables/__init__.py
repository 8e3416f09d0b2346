"""From files and frames to typed columns, and which rows of them count."""
