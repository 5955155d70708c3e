"""Statistics on the words of a text."""


def words(text):
    """The runs of letters, in lower case."""
    found, word = [], ""
    for character in text + " ":
        if character.isalpha():
            word += character.lower()
        elif word:
            found = found + [word]
            word = ""
    return found


def most_common(items, count):
    """The `count` most frequent items with their frequencies; ties in alphabetical order."""
    frequencies = {item: items.count(item) for item in items}
    return sorted(frequencies.items(), key=lambda pair: (-pair[1], pair[0]))[:count]


def anagrams(items):
    """The groups of two or more different words with the same letters, sorted."""
    distinct = sorted(set(items))
    groups = {tuple(other for other in distinct if sorted(other) == sorted(word)) for word in distinct}
    return sorted(list(group) for group in groups if len(group) > 1)


def report(text):
    """The word count, the ten most frequent words, and the anagrams."""
    found = words(text)
    return {"words": len(found), "top": most_common(found, 10), "anagrams": anagrams(found)}
