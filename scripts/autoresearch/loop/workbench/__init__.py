"""`workbench`, the command with which a builder measures, profiles and looks at earlier attempts."""
