"""What people write in a field. "?" stands for a letter, a character or any other mark."""

from paddle_mnist.data.lines.chance import Dice


def compose(most: int, dice: Dice) -> str:
    """A text of up to `most` characters."""
    for _ in range(10):
        if len(text := dice.weighted(KINDS)(dice)) <= most:
            return text
    return _digits(1, dice)


def mark(dice: Dice) -> str:
    """Real cells are nearly all like 23.5. These keep a point from being taken for granted."""
    return "100" if dice.chance(0.05) else _digits(dice.choice((1, 1, 1, 1, 2, 2, 3, 3, 3)), dice)


def _digits(count: int, dice: Dice) -> str:
    text = str(dice.randrange(10))
    while len(text) < count:  # Doubled digits are the hardest to count.
        text += text[-1] if dice.chance(0.08) else str(dice.randrange(10))
    return text


def _digit(dice: Dice) -> str:
    return _digits(1, dice) + ("." if dice.chance(0.03) else "")


def _short(dice: Dice) -> str:
    return _digits(dice.choice((1, 2, 2, 2, 3)), dice)


def _whole(dice: Dice) -> str:
    zeros = dice.choice((0, 0, 0, 0, 1, 2, 3))
    return _digits(dice.choice((2, 2, 3, 3, 4, 4, 5, 5, 6, 8, 11)) - zeros, dice) + "0" * zeros


def _decimal(dice: Dice) -> str:
    return _short(dice) + dice.choice("...,") + _digits(dice.choice((1, 1, 1, 2, 2, 3, 5)), dice)


def _signed(dice: Dice) -> str:
    return dice.choice("----+") + dice.choice((_digit, _short, _decimal))(dice)


def _amount(dice: Dice) -> str:
    last = dice.choice((_digits(3, dice), _digits(3, dice), _digits(1, dice) + "00", "000"))
    ending = dice.choice(("", "", "", "", ".", ".", ".-", ".-", "-", "-", "=", ".=", ",-", ",00"))
    return _short(dice) + dice.choice(("", ".", ".", ",")) + last + ending


def _date(dice: Dice) -> str:
    day, month = (f"{dice.randint(1, most):0{dice.randint(1, 2)}}" for most in (31, 12))
    year = dice.choice((_digits(2, dice), f"20{dice.randrange(40):02}"))
    parts = dice.choice(([day, month, year], [year, month, day], [month, day], [month, year]))
    return dice.choice("////-.").join(parts)


def _time(dice: Dice) -> str:
    return f"{dice.randrange(24):0{dice.randint(1, 2)}}:{dice.randrange(60):02}"


def _sum(dice: Dice) -> str:
    text = _short(dice) + dice.choice("++--==//:") + _short(dice)
    return text + ("=" + _short(dice) if dice.chance(0.4) else "")


def _bracketed(dice: Dice) -> str:
    inside = dice.choice((_short, _short, _signed, _sum))(dice)
    before, after = (_short(dice) if dice.chance(0.2) else "" for _ in range(2))
    return f"{before}({inside}){after}" if dice.chance(0.97) else f"{inside})"


def _percentage(dice: Dice) -> str:
    return dice.choice((_short, _decimal))(dice) + "%"


def _with_letters(dice: Dice) -> str:
    number = dice.choice((_short, _short, _decimal))(dice)
    return dice.choice((f"{number}?", f"{number}?", f"?{number}", f"{number}?{_short(dice)}"))


def _word(dice: Dice) -> str:
    return "?" * dice.choice((1, 1, 2, 3))


KINDS = {
    _digit: 17,
    _whole: 28,
    _decimal: 9,
    _signed: 6,
    _amount: 16,
    _date: 12,
    _time: 5,
    _sum: 5,
    _bracketed: 2.5,
    _percentage: 1.5,
    _with_letters: 3,
    _word: 3,
}
