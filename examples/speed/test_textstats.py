import unittest

import textstats


class TextStatsTest(unittest.TestCase):
    def test_words_are_runs_of_letters(self):
        self.assertEqual(textstats.words("Café au lait, 2x!"), ["café", "au", "lait", "x"])

    def test_ties_are_alphabetical(self):
        self.assertEqual(textstats.most_common(["c", "b", "c", "a"], 2), [("c", 2), ("a", 1)])

    def test_a_repeated_word_is_no_anagram(self):
        self.assertEqual(textstats.anagrams(["tea", "to", "eat", "to", "teat"]), [["eat", "tea"]])

    def test_empty_text(self):
        self.assertEqual(textstats.report(""), {"words": 0, "top": [], "anagrams": []})
