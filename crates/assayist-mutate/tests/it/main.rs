mod checks;
mod properties;
mod regions;
mod rules;
mod search;

const DOCSTRING: &str = r#"from typing import List


def helper(numbers):
    """Return the largest number."""
    return max(numbers)


def count_large(numbers: List[int], threshold: int) -> int:
    """ Return how many elements of the list numbers are greater than threshold,
    or the word "list" for none. Note that the list is never sorted.

    Examples:
    >>> count_large([1, 5, 9], 4)
    2
    count_large([], 0) == "list"

    Constraints:
    * 0 <= len(numbers) <= 100
    * All elements are distinct.
    """
"#;

const CONTEST: &str = "You are given a string S.\nPrint the number of its vowels.\n\nInput\n\nThe input is one line:\nS\n\n\
    Output\n\nPrint the answer.\n\nConstraints\n\n\n- 1 \\leq |S| \\leq 100\n- S consists of lowercase letters.\n\n\
    Sample Input 1\n\nocean\n\nSample Output 1\n\n3\n\nThe string has three vowels in all.";

const COMMENT: &str =
    "/// Return the length of a string\n/// >>> measure(\"abc\")\n/// 3\nfn measure(text: &str) -> usize {\n";
