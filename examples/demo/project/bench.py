"""Count the titles whose slug is what an editor would have typed."""

from slug import slugify

TITLES = {
    "Release notes": "release-notes",
    "Version 2": "version-2",
    "Hello, world!": "hello-world",
    "  Leading space": "leading-space",
    "Why -- and how": "why-and-how",
    "Café culture": "cafe-culture",
    "Señor Müller": "senor-muller",
    "Q&A": "q-and-a",
}

print(f"METRIC clean_slugs={sum(slugify(title) == wanted for title, wanted in TITLES.items())}")
