"""What a command or a page does: `running.analyse` turns a request of plain data into a result."""
