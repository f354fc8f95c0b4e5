//! Tasks of HumanEval, MBPP and ClassEval whose statement and tests disagree.
//!
//! A task is known by the faulty text itself, not by its id. So its translations are flagged too, and a corrected
//! copy or another task under the same id is not.

/// Passages that the task has, white space and letter case aside, and what is wrong with it.
const ERRATA: [(&[&str], &str); 14] = [
    // HumanEval 47, 75, 116 and 148.
    (&["Return median of elements in the", "15.0"], "the statement's second example gives 15.0, but the median is 8.0"),
    (
        &["multiplication of 3 prime numbers", "(a) is less then 100"],
        "the statement promises inputs under 100, but the tests have larger ones",
    ),
    (
        &["number of ones in their binary representation", "It must be implemented like this", "-6"],
        "the statement's examples are sorted by value, which the tests reject",
    ),
    (&["def bf(", "==> (\"Venus\") bf("], "the statement's example returns a string where the tests expect a tuple"),
    // HumanEval-ET 2.
    (
        &["assert truncate_number(3.452) == 0.452"],
        "the added tests compare floats exactly, and the reference fails them",
    ),
    // ClassEval 17.
    (&["calendar.get_upcoming_events(", "datetime(2024,"], "the tests take a day of 2024 to be in the future"),
    // MBPP 77, 229, 430, 461, 769, 777 and 802.
    (
        &["difference between sum of even and odd digits", "is_Diff(12345)"],
        "the statement asks for a difference, but the tests for divisibility by 11",
    ),
    (
        &["re_arrange_array(", "== [-1, -3, -7, 4, 5, 6, 2, 8, 9]"],
        "the tests expect an order that the statement does not give",
    ),
    (&["parabola_directrix(5,3,2) == -198"], "the tests expect the results of a wrong formula"),
    (&["upper_ctr('PYthon') == 1"], "the tests count only the first character"),
    (
        &["== [10, 20, 30, 15]", "Diff([1,2,3], [6,7,1])"],
        "the tests expect the order in which Python happens to keep a set",
    ),
    (
        &["sum of non-repeated elements", "([1,2,3,1,1,4,5,6]) == 21"],
        "the tests add up the distinct elements, repeated ones included",
    ),
    (&["count_rotation([3,2,1]) == 1"], "the tests expect a count of rotations for a list that no rotation sorts"),
    // MBPP 143.
    (
        &["number of lists present", "find_lists(([9, 8, 7, 6, 5, 4, 3, 2, 1])) == 1"],
        "a test passes a list where the statement promises a tuple",
    ),
];

/// `texts` are the task's statement and, where they are short, its tests.
pub fn known_issue(texts: &[&str]) -> Option<String> {
    let squeezed = |text: &str| text.split_whitespace().collect::<String>().to_lowercase();
    let task = squeezed(&texts.concat());
    let is_there = |passage: &&str| task.contains(&squeezed(passage));
    ERRATA.iter().find(|(passages, _)| passages.iter().all(is_there)).map(|(_, issue)| (*issue).to_owned())
}
