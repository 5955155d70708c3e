"""The page in the browser: its data, its server, and the single file to share."""
