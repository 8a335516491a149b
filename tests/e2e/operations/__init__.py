"""Operating nodes: the command line, the server process and `warren local`."""
