"""Checkers for the LiveCodeBench tasks that have several right answers, written from their statements.

A stdin checker gets the words of the input, of the expected output and of the program's output. It trusts the
expected output only for whether an answer exists and for the best value.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import combinations

Words = list[str]


def in_any_order(_arguments: object, expected: list[object], actual: object) -> bool:
    return isinstance(actual, (list, tuple)) and sorted(map(repr, actual)) == sorted(map(repr, expected))


def on_tokens(check: Callable[[Words, Words, Words], bool]) -> Callable[[str, str, str], bool]:
    def accept(given: str, expected: str, actual: str) -> bool:
        wanted, answer = expected.split(), actual.split()
        if wanted in (["No"], ["-1"]):
            return answer == wanted
        try:
            return check(given.split(), wanted, answer)
        except (ValueError, IndexError, StopIteration):
            # The output does not have the shape that the statement asks for.
            return False

    return accept


def numbers(words: Words) -> list[int]:
    return [int(word) for word in words]


def groups(values: Sequence[int], size: int) -> list[Sequence[int]]:
    if len(values) % size:
        raise ValueError("an incomplete group")
    return [values[start : start + size] for start in range(0, len(values), size)]


def after(heading: str, answer: Words) -> Words:
    if answer[0] != heading:
        raise ValueError("the wrong first word")
    return answer[1:]


def abc311_c(given: Words, _wanted: Words, answer: Words) -> bool:
    """Any cycle of a functional graph."""
    successor = dict(enumerate(numbers(given[1:]), 1))
    length, *cycle = numbers(answer)
    return length == len(cycle) == len(set(cycle)) >= 2 and list(map(successor.get, cycle)) == cycle[1:] + cycle[:1]


def abc315_e(given: Words, wanted: Words, answer: Words) -> bool:
    """The needed books, each after its prerequisites."""
    values = iter(numbers(given[1:]))
    prerequisites = [[next(values) for _ in range(count)] for count in values]
    if sorted(answer) != sorted(wanted):
        return False
    turn = {book: index for index, book in enumerate(numbers(answer))}
    return all(turn[earlier] < turn[book] for book in turn for earlier in prerequisites[book - 1])


def abc326_d(given: Words, _wanted: Words, answer: Words) -> bool:
    """A grid with one A, B and C in each line, and the given first letters."""
    size, rows = int(given[0]), after("Yes", answer)
    if [len(row) for row in rows] != [size] * size:
        return False
    lines = [line.replace(".", "") for line in rows + ["".join(column) for column in zip(*rows)]]
    return all(sorted(line) == list("ABC") and line[0] == first for line, first in zip(lines, given[1] + given[2]))


def abc333_e(given: Words, wanted: Words, answer: Words) -> bool:
    """Choices of potions that beat every monster while carrying the fewest."""
    events, choices = groups(numbers(given[1:]), 2), numbers(after(wanted[0], answer))
    if len(choices) != sum(kind == 1 for kind, _ in events) or not set(choices) <= {0, 1}:
        return False
    next_choice = iter(choices)
    bag: Counter[int] = Counter()
    carried = 0
    for kind, potion in events:
        change = next(next_choice) if kind == 1 else -1
        bag[potion] += change
        carried += change
        if bag[potion] < 0 or carried > int(wanted[0]):
            return False
    return True


def abc335_d(given: Words, _wanted: Words, answer: Words) -> bool:
    """A path through every cell but the centre."""
    size = int(given[0])
    if len(answer) != size * size or answer[len(answer) // 2] != "T":
        return False
    cells = {word: divmod(index, size) for index, word in enumerate(answer)}
    path = [cells[str(part)] for part in range(1, size * size) if str(part) in cells]
    steps = [abs(here[0] - there[0]) + abs(here[1] - there[1]) for here, there in zip(path, path[1:])]
    return steps == [1] * (size * size - 2)


def abc343_a(given: Words, _wanted: Words, answer: Words) -> bool:
    """Any digit but the sum."""
    (digit,) = numbers(answer)
    return 0 <= digit <= 9 and digit != sum(numbers(given))


def abc343_e(given: Words, _wanted: Words, answer: Words) -> bool:
    """Three cubes with the given overlaps."""
    corners = numbers(after("Yes", answer))
    if len(corners) != 9 or max(map(abs, corners)) > 100:
        return False

    def shared(cubes: Sequence[Sequence[int]]) -> int:
        width, depth, height = (max(0, min(axis) + 7 - max(axis)) for axis in zip(*cubes))
        return width * depth * height

    cubes = groups(corners, 3)
    in_three = shared(cubes)
    in_two = sum(map(shared, combinations(cubes, 2))) - 3 * in_three
    return [3 * 7**3 - 2 * in_two - 3 * in_three, in_two, in_three] == numbers(given)


def abc350_c(given: Words, _wanted: Words, answer: Words) -> bool:
    """Fewer than N swaps that sort a permutation."""
    size, *values = numbers(given)
    count, swaps = int(answer[0]), groups(numbers(answer[1:]), 2)
    if count != len(swaps) or count >= size or not all(1 <= left < right <= size for left, right in swaps):
        return False
    for left, right in swaps:
        values[left - 1], values[right - 1] = values[right - 1], values[left - 1]
    return values == sorted(values)


def abc362_c(given: Words, _wanted: Words, answer: Words) -> bool:
    """One value from each range, summing to zero."""
    ranges, values = groups(numbers(given[1:]), 2), numbers(after("Yes", answer))
    within = all(low <= value <= high for (low, high), value in zip(ranges, values))
    return len(values) == len(ranges) and within and sum(values) == 0


def abc366_g(given: Words, _wanted: Words, answer: Words) -> bool:
    """Labels whose XOR over every vertex's neighbours is zero."""
    size, labels = int(given[0]), numbers(after("Yes", answer))
    totals = [0] * size
    for one, other in groups(numbers(given[2:]), 2):
        totals[one - 1] ^= labels[other - 1]
        totals[other - 1] ^= labels[one - 1]
    return len(labels) == size and all(1 <= label < 2**60 for label in labels) and not any(totals)


def abc373_g(given: Words, _wanted: Words, answer: Words) -> bool:
    """A matching of points in which no two segments cross."""
    size, points, partners = int(given[0]), groups(numbers(given[1:]), 2), numbers(answer)
    if sorted(partners) != list(range(1, size + 1)):
        return False

    def separates(line: Sequence[Sequence[int]], ends: Sequence[Sequence[int]]) -> bool:
        (x0, y0), (x1, y1) = line
        first, second = ((x1 - x0) * (y - y0) - (y1 - y0) * (x - x0) for x, y in ends)
        return first * second < 0

    segments = [(points[index], points[size + partner - 1]) for index, partner in enumerate(partners)]
    return not any(separates(one, other) and separates(other, one) for one, other in combinations(segments, 2))


def abc396_e(given: Words, wanted: Words, answer: Words) -> bool:
    """A sequence with the given XORs and the least sum."""
    values = numbers(answer)
    holds = all(values[one - 1] ^ values[other - 1] == xor for one, other, xor in groups(numbers(given[2:]), 3))
    return holds and len(values) == len(wanted) and min(values) >= 0 and sum(values) == sum(numbers(wanted))


def abc397_d(given: Words, _wanted: Words, answer: Words) -> bool:
    """Two cubes with the given difference."""
    larger, smaller = numbers(answer)
    return smaller > 0 and larger**3 - smaller**3 == int(given[0])


def arc181_c(given: Words, _wanted: Words, answer: Words) -> bool:
    """A binary grid whose rows and columns sort in the given orders."""
    size = int(given[0])
    if [len(row) for row in answer] != [size] * size or not set("".join(answer)) <= {"0", "1"}:
        return False
    columns = ["".join(column) for column in zip(*answer)]
    orders = zip((answer, columns), groups(numbers(given[1:]), size))
    return all([lines[index - 1] for index in order] == sorted(set(lines)) for lines, order in orders)


def arc185_c(given: Words, _wanted: Words, answer: Words) -> bool:
    """Three positions whose values have the given sum."""
    size, total, *values = numbers(given)
    first, second, third = positions = numbers(answer)
    return 1 <= first < second < third <= size and sum(values[position - 1] for position in positions) == total


def arc190_a(given: Words, wanted: Words, answer: Words) -> bool:
    """The fewest ranges, or their outsides, that cover everything."""
    size, ranges, choices = int(given[0]), groups(numbers(given[2:]), 2), numbers(after(wanted[0], answer))
    if len(choices) != len(ranges) or not set(choices) <= {0, 1, 2} or sum(map(bool, choices)) != int(wanted[0]):
        return False
    pieces: list[tuple[int, int]] = []
    for (low, high), choice in zip(ranges, choices):
        pieces += [[], [(low, high)], [(1, low - 1), (high + 1, size)]][choice]
    covered = 0
    for low, high in sorted(pieces):
        if low <= covered + 1:
            covered = max(covered, high)
    return covered == size


def arc191_c(given: Words, _wanted: Words, answer: Words) -> bool:
    """For each N, a base and a modulus in which the base has order N."""
    primes = [number for number in range(2, 31_624) if all(number % by for by in range(2, int(number**0.5) + 1))]

    def prime_factors(number: int) -> list[int]:
        found = []
        for prime in primes:
            if prime * prime > number:
                break
            while number % prime == 0:
                found.append(prime)
                number //= prime
        return [*found, number] if number > 1 else found

    def has_order(order: int, base: int, modulus: int) -> bool:
        one = 1 % modulus
        smaller = (pow(base, order // prime, modulus) for prime in prime_factors(order))
        return pow(base, order, modulus) == one and one not in smaller

    orders, values = numbers(given[1:]), numbers(answer)
    if len(values) != 2 * len(orders) or not all(1 <= value <= 10**18 for value in values):
        return False
    return all(has_order(order, *pair) for order, pair in zip(orders, groups(values, 2)))


def arc195_c(given: Words, wanted: Words, answer: Words) -> bool:
    """For each case, a closed tour of red (straight) and blue (diagonal) pieces."""
    moves = {"R": [0, 1], "B": [1, 1]}
    verdicts, words = [word for word in wanted if word in ("Yes", "No")], iter(answer)
    for (red, blue), verdict in zip(groups(numbers(given[1:]), 2), verdicts):
        if next(words) != verdict:
            return False
        if verdict == "No":
            continue
        tour = [(next(words), int(next(words)), int(next(words))) for _ in range(red + blue)]
        if sorted(colour for colour, _, _ in tour) != ["B"] * blue + ["R"] * red:
            return False
        if len({(row, column) for _, row, column in tour if 1 <= row <= 10**9 and 1 <= column <= 10**9}) < len(tour):
            return False
        for (colour, row, column), (_, next_row, next_column) in zip(tour, tour[1:] + tour[:1]):
            if sorted([abs(row - next_row), abs(column - next_column)]) != moves[colour]:
                return False
    return next(words, None) is None
