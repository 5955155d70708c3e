"""The product's files, as a clone of this checkout would have them."""

import shutil

from support import ROOT

NOT_SHIPPED = shutil.ignore_patterns(
    ".git", ".tools", ".venv", ".lab", ".*_cache", "__pycache__", "node_modules", "dist"
)


def product_copy(folder):
    return shutil.copytree(ROOT, folder, ignore=NOT_SHIPPED)
