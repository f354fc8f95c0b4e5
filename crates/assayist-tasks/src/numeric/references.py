import functools
import itertools
import math
from fractions import Fraction

MODULUS = 1_000_000_007


def stream(s: int, count: int) -> list[int]:
    return [s * pow(48271, i, 2147483647) % 2147483647 for i in range(count + 1)]


def sieve(limit: int) -> list[int]:
    is_prime = bytearray([0, 0]) + bytearray([1]) * (limit - 2)
    for k in range(2, math.isqrt(limit) + 1):
        is_prime[k * k :: k] = bytes(len(range(k * k, limit, k)))
    return list(itertools.compress(range(limit), is_prime))


def factorise(n: int) -> list[int]:
    factors = []
    for divisor in range(2, math.isqrt(n) + 1):
        while n % divisor == 0:
            factors.append(divisor)
            n //= divisor
    return [*factors, n] if n > 1 else factors


def occurrences(end: int, digit: int) -> int:
    """How often the digit is written in the integers from 1 to end - 1."""
    if end <= 10:
        return int(1 <= digit < end)
    tens, units = divmod(end, 10)
    last_place = tens + (digit < units) - (digit == 0)
    return last_place + 10 * occurrences(tens, digit) + units * str(tens).count(str(digit))


def linear_term(first: list[int], weights: list[int], index: int) -> int:
    """A term of a linear recurrence, counted from 0. The first weight is that of the latest term."""
    size = len(first)
    mix = [1] + [0] * (size - 1)
    for bit in bin(index)[2:]:
        product = [0] * (2 * size)
        for i, j in itertools.product(range(size), repeat=2):
            product[i + j + int(bit)] += mix[i] * mix[j]
        for top in reversed(range(size, 2 * size)):
            for back, weight in enumerate(weights, 1):
                product[top - back] += product[top] * weight
        mix = [value % MODULUS for value in product[:size]]
    return sum(share * term for share, term in zip(mix, first)) % MODULUS


def sum_of_multiples(n: int, a: int, b: int) -> int:
    return sum(k for k in range(1, n) if k % a == 0 or k % b == 0)


def sum_of_squares(a: int, b: int) -> int:
    return sum(k * k for k in range(a, b + 1))


def power_remainder(a: int, b: int, m: int) -> int:
    return pow(a, b, m)


def square_remainders(n: int, m: int) -> int:
    return sum(k * k % m for k in range(1, n + 1))


def square_gap(a: int, b: int) -> int:
    return sum(range(a, b + 1)) ** 2 - sum(k * k for k in range(a, b + 1))


def sequence_term(a: int, b: int, n: int) -> int:
    for _ in range(n - 1):
        a, b = b, a + b
    return a


def digit_total(a: int, b: int) -> int:
    written = "".join(map(str, range(a, b + 1)))
    return sum(digit * written.count(str(digit)) for digit in range(10))


def gcd_total(n: int, m: int) -> int:
    return sum(math.gcd(k, m) for k in range(1, n + 1))


def even_terms(a: int, b: int, n: int) -> int:
    total = 0
    while a <= n:
        if a % 2 == 0:
            total += a
        a, b = b, a + b
    return total


def largest_prime_factor(n: int) -> int:
    return max(factorise(n))


def progression_lcm(a: int, d: int, k: int) -> int:
    return math.lcm(*range(a, a + k * d, d))


def nth_prime(a: int, n: int) -> int:
    return [prime for prime in sieve(2 * a + 20 * n) if prime > a][n - 1]


def prime_sum(n: int) -> int:
    return sum(sieve(n))


def spiral_diagonals(n: int, a: int) -> int:
    gaps = [gap for gap in range(2, n, 2) for _ in range(4)]
    return sum(itertools.accumulate(gaps, initial=a))


def palindrome_product(a: int, b: int) -> int:
    palindromes = (k for k in range(a * b, 0, -1) if str(k) == str(k)[::-1])
    return next(k for k in palindromes if any(k % x == 0 and k // x <= b for x in range(1, a + 1)))


def collatz_steps(a: int, k: int) -> int:
    steps = 0
    for x in range(a, a + k):
        while x != 1:
            x = 3 * x + 1 if x % 2 else x // 2
            steps += 1
    return steps


def josephus(n: int, k: int) -> int:
    circle, place = list(range(1, n + 1)), 0
    while len(circle) > 1:
        place = (place + k - 1) % len(circle)
        del circle[place]
    return circle[0]


def circle_points(n: int) -> int:
    radius = math.isqrt(n)
    return sum(2 * math.isqrt(n - x * x) + 1 for x in range(-radius, radius + 1))


def distinct_powers(a: int, b: int) -> int:
    return len({x**y for x in range(2, a + 1) for y in range(2, b + 1)})


def grid_paths(w: int, h: int, a: int, b: int) -> int:
    @functools.cache
    def paths(x: int, y: int) -> int:
        if x > w or y > h or x - y > a or y - x > b:
            return 0
        return 1 if (x, y) == (w, h) else paths(x + 1, y) + paths(x, y + 1)

    return paths(0, 0)


def coin_ways(n: int, a: int, b: int, c: int, d: int) -> int:
    ways = [1] * (n + 1)
    for coin in (2, 5, 10, a, b, c, d):
        ways = [sum(ways[total::-coin]) for total in range(n + 1)]
    return ways[n]


def inversions(n: int, s: int) -> int:
    return sum(earlier > later for earlier, later in itertools.combinations(stream(s, n)[1:], 2))


def partitions(n: int, k: int) -> int:
    ways = [1] * (n + 1)
    for part in range(2, k + 1):
        ways = [sum(ways[total::-part]) for total in range(n + 1)]
    return ways[n]


def nth_permutation(k: int, n: int) -> int:
    return int("".join(next(itertools.islice(itertools.permutations("0123456789"[:k]), n - 1, None))))


def triangle_path(n: int, s: int) -> int:
    cells = iter(stream(s, n * (n + 1) // 2)[1:])
    best: list[int] = []
    for _ in range(n):
        best = [next(cells) % 10000 + max(above) for above in zip([0, *best], [*best, 0])]
    return max(best)


def reduced_fractions(n: int) -> int:
    totients = list(range(n + 1))
    for prime in sieve(n + 1):
        totients[prime::prime] = [value - value // prime for value in totients[prime::prime]]
    return sum(totients[2:])


def divisor_sum_total(n: int) -> int:
    total, first = 0, 1
    while first <= n:
        last = n // (n // first)
        total += n // first * (first + last) * (last - first + 1) // 2
        first = last + 1
    return total


def right_triangles(n: int) -> int:
    total, primitive = 0, [(3, 4, 5)]
    while primitive:
        x, y, z = primitive.pop()
        if x + y + z <= n:
            total += sum(range(0, n + 1, x + y + z))
            for p, q in ((x, y), (-x, y), (x, -y)):
                primitive.append((p + 2 * q + 2 * z, 2 * p + q + 2 * z, 2 * p + 2 * q + 3 * z))
    return total


def factorial_zeros(n: int, b: int) -> int:
    def exponent(limit: int, prime: int) -> int:
        return limit // prime + exponent(limit // prime, prime) if limit else 0

    factors = factorise(b)
    return min(exponent(n, prime) // factors.count(prime) for prime in factors)


def knapsack(n: int, c: int, s: int) -> int:
    t = stream(s, 2 * n)

    @functools.cache
    def best(i: int, room: int) -> int:
        if i > n:
            return 0
        weight = 1 + t[2 * i - 1] % 60
        taken = t[2 * i] % 100000 + best(i + 1, room - weight) if weight <= room else 0
        return max(taken, best(i + 1, room))

    return best(1, c)


def rising_sum(n: int, s: int) -> int:
    entries = [term % 100000 for term in stream(s, n)[1:]]
    best = [0] * n
    for i in reversed(range(n)):
        best[i] = entries[i] + max((best[j] for j in range(i + 1, n) if entries[j] > entries[i]), default=0)
    return max(best)


def shortest_paths(n: int, s: int) -> int:
    t = stream(s, 2 * n)
    distances, improved = {0: 0}, [0]
    for v in improved:
        for target, term in (((v + 1) % n, t[2 * v + 1]), ((3 * v + 2) % n, t[2 * v + 2])):
            distance = distances[v] + 1 + term % 1000
            if distance < distances.get(target, math.inf):
                distances[target] = distance
                improved.append(target)
    return sum(distances.values())


def spanning_tree(n: int, s: int) -> int:
    t = stream(s, n)
    edges = sorted(((t[i] + t[j]) % 1000003, i, j) for i, j in itertools.combinations(range(1, n + 1), 2))
    total, parts = 0, list(range(n + 1))
    for weight, i, j in edges:
        if parts[i] != parts[j]:
            total += weight
            parts = [parts[i] if part == parts[j] else part for part in parts]
    return total


def hull_area(n: int, s: int) -> int:
    t = stream(s, 2 * n)
    points = {(t[2 * i - 1] % 10000, t[2 * i] % 10000) for i in range(1, n + 1)}
    area = 0
    # Wraps the upper side, then turns the points half round for the lower.
    for sign in (1, -1):
        turned = [(sign * x, sign * y) for x, y in points]
        x, y = min(turned, key=lambda point: (point[0], -point[1]))
        while slopes := [(Fraction(v - y, u - x), u, v) for u, v in turned if u > x]:
            _, u, v = max(slopes)
            area += (u - x) * (y + v)
            x, y = u, v
    return area


def queens(h: int, w: int, a: int, b: int, c: int) -> int:
    def place(columns: list[int]) -> int:
        row = len(columns)
        if row == h:
            return 1
        attacked = {column + slope * (row - at) for at, column in enumerate(columns) for slope in (-1, 0, 1)}
        free = (column for column in range(w) if column not in attacked and row * w + column + 1 not in (a, b, c))
        return sum(place([*columns, column]) for column in free)

    return place([])


def domino_tilings(h: int, w: int, a: int, b: int) -> int:
    @functools.cache
    def cover(bare: frozenset[int]) -> int:
        if not bare:
            return 1
        first = min(bare)
        partners = [first + w, first + 1] if first % w else [first + w]
        return sum(cover(bare - {first, partner}) for partner in partners if partner in bare)

    return cover(frozenset(range(1, h * w + 1)) - {a, b})


def digit_occurrences(n: int, d: int) -> int:
    return occurrences(n + 1, d)


def digit_string(n: int) -> int:
    def length(end: int) -> int:
        return sum(occurrences(end, digit) for digit in range(10))

    end = 1
    for bit in reversed(range(n.bit_length())):
        if length(end + (1 << bit)) <= n:
            end += 1 << bit
    whole = sum(digit * occurrences(end, digit) for digit in range(10))
    return whole + sum(map(int, str(end)[: n - length(end)]))


def far_term(a: int, b: int, c: int, n: int) -> int:
    # Subtracting the recurrence from its next step removes c.
    return linear_term([0, 1, a + c], [a + 1, b - a, -b], n)


def coprime_sum(n: int, m: int) -> int:
    primes = set(factorise(m))
    total = 0
    for size in range(len(primes) + 1):
        for step in map(math.prod, itertools.combinations(primes, size)):
            total += (-1) ** size * step * math.comb(n // step + 1, 2)
    return total % MODULUS


def divisor_count_total(n: int) -> int:
    return sum(2 * (n // k - k) + 1 for k in range(1, math.isqrt(n) + 1))


def smooth_numbers(n: int, p: int) -> int:
    numbers = [1]
    for prime in sieve(p + 1):
        multiples = numbers
        while multiples := [number * prime for number in multiples if number * prime <= n]:
            numbers = numbers + multiples
    return len(numbers)


def pascal_entries(n: int, p: int) -> int:
    if n == 0:
        return 0
    blocks, rows = divmod(n, p)
    in_row, rest = 1, blocks
    while rest:
        in_row *= rest % p + 1
        rest //= p
    return math.comb(p + 1, 2) * pascal_entries(blocks, p) + math.comb(rows + 1, 2) * in_row


def short_runs(n: int, k: int, r: int) -> int:
    return linear_term([k**length for length in range(1, r + 1)], [k - 1] * r, n - 1)


def digit_sum_multiples(n: int, m: int, k: int) -> int:
    @functools.cache
    def count(limit: int, digit_sum: int, remainder: int) -> int:
        if limit <= 0:
            return int(limit == digit_sum == remainder == 0)
        lasts = range(min(9, digit_sum) + 1)
        return sum(
            count((limit - last) // 10, digit_sum - last, before)
            for last in lasts
            for before in range(m)
            if (before * 10 + last) % m == remainder
        )

    return count(n, k, 0)


def subset_sums(n: int, m: int) -> int:
    def unite(left: list[int], right: list[int]) -> list[int]:
        return [sum(left[i] * right[(total - i) % m] for i in range(m)) % MODULUS for total in range(m)]

    ways = [1] + [0] * (m - 1)
    for remainder in range(1, m + 1):
        choices = [(total == 0) + (total == remainder % m) for total in range(m)]
        for bit in reversed(bin((n - remainder + m) // m)[2:]):
            if bit == "1":
                ways = unite(ways, choices)
            choices = unite(choices, choices)
    return ways[0]


def floor_sum(n: int, a: int, b: int, m: int) -> int:
    total = a // m * math.comb(n, 2) + b // m * n
    a, b = a % m, b % m
    height = (a * (n - 1) + b) // m
    if height > 0:
        total += height * (n - 1) - floor_sum(height, m, m - b - 1, a)
    return total % MODULUS
