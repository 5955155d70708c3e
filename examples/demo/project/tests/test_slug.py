import unittest

from slug import slugify


class SlugTest(unittest.TestCase):
    def test_joins_words(self):
        self.assertEqual(slugify("Hello World"), "hello-world")

    def test_keeps_digits(self):
        self.assertEqual(slugify("Top 10"), "top-10")

    def test_punctuation_leaves_no_stray_dashes(self):
        self.assertEqual(slugify("Wait... what?"), "wait-what")

    def test_accents_become_plain_letters(self):
        self.assertEqual(slugify("Crème brûlée"), "creme-brulee")
