"""The command line: parse, call, present. One file a command."""
