"""The names that tests can use in a process of their own: they touch no state of it, and mean the same for a copy."""

from __future__ import annotations

import builtins
import collections
import importlib


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


PLAIN_TYPES = words("bool bytearray bytes complex dict float frozenset int list object range set str tuple")
ERRORS = {name for name, kind in vars(builtins).items() if isinstance(kind, type) and issubclass(kind, Exception)}
ITERATORS = words("enumerate filter map reversed zip")
# What these make is no data, so a program that was given it would get only a handle.
OBJECT_MAKERS = ("hashlib.", "itertools.", "random.Random", "re.compile", "re.fullmatch", "re.match", "re.search")
BUILTINS = (PLAIN_TYPES | ERRORS - {"MemoryError", "StopIteration"}) | words(
    """BaseException __name__ abs all any ascii bin chr classmethod divmod enumerate filter format hex isinstance iter
    len map max min next oct ord pow print repr reversed round slice sorted staticmethod sum type zip"""
)

DRAWS = words("choice choices gauss getrandbits randint random randrange sample shuffle uniform")
# By module, its harmless members. `None` stands for all the public ones.
MODULES: dict[str, frozenset[str] | None] = {
    "__future__": None,
    "base64": words("b16decode b16encode b32decode b32encode b64decode b64encode urlsafe_b64decode urlsafe_b64encode"),
    "binascii": words("crc32 hexlify unhexlify"),
    "bisect": words("bisect bisect_left bisect_right"),
    "cmath": None,
    "collections": words("Counter OrderedDict defaultdict deque"),
    "copy": words("copy deepcopy"),
    "datetime": words("date datetime time timedelta"),
    "decimal": words("Decimal"),
    "doctest": words(""),
    "fractions": words("Fraction"),
    "functools": words("cmp_to_key reduce"),
    "hashlib": words("md5 sha1 sha256 sha512"),
    "heapq": words("merge nlargest nsmallest"),
    "itertools": None,
    "json": words("dumps loads"),
    "math": None,
    "numpy": words(
        """abs all allclose any arange array array_equal asarray eye float32 float64 inf int32 int64 isclose isnan
        linspace nan ndarray ones pi sum testing zeros"""
    ),
    "operator": words("add eq ge gt itemgetter le lt mul ne neg sub"),
    "os": words(""),
    "pytest": words("approx fail main mark param raises"),
    "random": DRAWS | {"Random"},
    "re": words("DOTALL I IGNORECASE M MULTILINE S compile escape findall fullmatch match search split sub"),
    "statistics": words("fmean mean median mode pstdev pvariance stdev variance"),
    "string": words("ascii_letters ascii_lowercase ascii_uppercase digits hexdigits printable punctuation whitespace"),
    "struct": words("calcsize pack unpack"),
    "sys": words("float_info getsizeof maxsize"),
    "textwrap": words("dedent fill wrap"),
    "typing": words(""),
    "unittest": words("TestCase main"),
    "zlib": words("compress crc32 decompress"),
}

# The classes whose instances cross by value, and so are still instances of them.
VALUE_TYPES = PLAIN_TYPES | words(
    """collections.Counter collections.OrderedDict collections.defaultdict collections.deque datetime.date
    datetime.datetime datetime.time datetime.timedelta decimal.Decimal fractions.Fraction numpy.ndarray"""
)

MUTATORS = words(
    """add append appendleft clear difference_update discard extend extendleft insert intersection_update move_to_end
    pop popitem popleft remove reverse rotate setdefault sort subtract symmetric_difference_update update"""
)
READERS = {
    name
    for kind in (str, bytes, int, float, list, dict, set, collections.Counter)
    for name in dir(kind)
    if not name.startswith("_")
} - MUTATORS | words(
    """all any args assert_allclose assert_array_almost_equal assert_array_equal day days digest dtype end epsilon
    findall fullmatch group groups hexdigest hour isoformat match minute month parametrize search second shape span
    start strftime strptime tolist total_seconds year"""
)
ASSERTIONS = words(
    """assertAlmostEqual assertCountEqual assertDictEqual assertEqual assertFalse assertGreater assertGreaterEqual
    assertIn assertIs assertIsInstance assertIsNone assertIsNot assertIsNotNone assertLess assertLessEqual
    assertListEqual assertMultiLineEqual assertNotAlmostEqual assertNotEqual assertNotIn assertNotIsInstance
    assertNotRegex assertRaises assertRaisesRegex assertRegex assertSequenceEqual assertSetEqual assertTrue
    assertTupleEqual fail subTest"""
)


def is_member(module: str, name: str) -> bool:
    members = MODULES.get(module, frozenset())
    return not name.startswith("_") if members is None else name in members


def star_source(modules: list[str], name: str) -> str | None:
    """Which of these modules, all imported with a star, gives `name`."""
    for module in reversed(modules):
        if module in MODULES and module not in ("numpy", "pytest"):
            loaded = importlib.import_module(module)
            if name in getattr(loaded, "__all__", vars(loaded)):
                return module
    return None
