from decimal import Decimal, InvalidOperation


def accept(input: object, expected: str, actual: object) -> bool:
    """The same text, or the same decimal number: 0.5 is "0.50", but 0.501 is not."""
    given = str(actual).strip()
    try:
        return given == expected or Decimal(given) == Decimal(expected)
    except InvalidOperation:
        return False
