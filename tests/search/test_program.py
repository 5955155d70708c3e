import pytest

from autoresearch.search.program import hypotheses

PROGRAM = """# Program

## Goal
- not a hypothesis

## Hypothesis List

Some words first.

1. Cache the table
2. ~~Unroll the loop~~ (done)
3) Use a set,
   as lookups dominate
   - in `find`
<!-- 4. An example
5. Another -->
- [x] Done already
- [ ] Batch the writes
* **~~Done too~~**
-
### Later
+ Try 2.5 times the buffer

A closing remark.

```
- code
```

## Constraints
- not one either
"""
ITEMS = (
    "Cache the table",
    "Use a set, as lookups dominate - in `find`",
    "Batch the writes",
    "Try 2.5 times the buffer",
)


@pytest.mark.parametrize(
    "saved",
    [
        PROGRAM,
        PROGRAM.replace("\n", "\r\n"),
        PROGRAM.replace("\n", "\r"),
        PROGRAM.replace("\n", "\n\n"),
        PROGRAM.replace("\n", "  \n"),
        PROGRAM.replace("   ", "\t"),
        PROGRAM.replace("1. ", "1.\xa0"),
        "\ufeff" + PROGRAM[PROGRAM.index("## Hyp") :],
        *(
            PROGRAM.replace("## Hypothesis List", heading)
            for heading in (
                "## HYPOTHESIS LIST",
                "##hypothesis  list:",
                "## 3. **Hypothesis list** (in order)",
                "## Hypotheses ##",
                "Hypothesis List\n---",
            )
        ),
    ],
)
def test_the_list_reads_the_same_however_it_was_saved(saved):
    assert hypotheses(saved) == ITEMS


@pytest.mark.parametrize(
    "program", ["", "# Goal\n1. Faster", "## Hypothesis List\n<!-- 1. x", "## Hypothesis testing\n- x"]
)
def test_no_list_gives_no_items(program):
    assert hypotheses(program) == ()


@pytest.mark.parametrize(
    "heading",
    [
        "### Ideas to Try",
        "## 💡 High-value ideas",
        "## Things to try (if time allows)",
        "## Research directions",
        "## Ideas not yet tried",
        "## Hypotheses to test",
        "**Ideas to explore:**",
        "Some things worth trying:",
    ],
)
def test_a_list_is_found_under_the_headings_that_people_write(heading):
    program = f"# Brief\n## Setup\n1. Make a branch\n\n{heading}\n- Anneal\n- Clip\n\n## Rules\n- Commit often\n"
    assert hypotheses(program) == ("Anneal", "Clip")


@pytest.mark.parametrize(
    "heading",
    [
        "## Ideas already tried",
        "## Ideas that didn't work",
        "## What NOT to try",
        "If you run out of ideas:",
        "## Loop",
    ],
)
def test_other_lists_are_no_ideas(heading):
    assert hypotheses(f"{heading}\n- Anneal\n") == ()


def test_a_numbered_heading_is_an_idea_unless_it_only_groups_some():
    program = (
        "## Ideas\n### 1. Fuse the kernels\nThey are small.\n### 2. Optimizer\n- Anneal\n- Clip\n### Failed\n- Widen\n"
    )
    assert hypotheses(program) == ("Fuse the kernels They are small.", "Anneal", "Clip")
