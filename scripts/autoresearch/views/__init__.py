"""One view model, rendered for the terminal, spreadsheets, Markdown, diagrams and the browser."""
