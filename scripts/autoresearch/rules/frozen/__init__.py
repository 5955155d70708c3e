"""The frozen judge: a module per language or kind of file, each comparing a file's text before and after."""
