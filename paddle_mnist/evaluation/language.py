"""English or Chinese, for reports and charts."""

import locale
import os
import re

from paddle_mnist.errors import unknown
from paddle_mnist.evaluation.chinese import CHINESE

SPELLINGS = {"zh": "zh", "chinese": "zh", "中文": "zh", "en": "en", "english": "en"}
LOCALE_VARIABLES = ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")  # in gettext's order


class Translator:
    """`say = Translator("zh")`, and then `say("trained in {} s", 3)`."""

    def __init__(self, language: str | None = None) -> None:
        """None is the language of the user's locale."""
        if language and not _code(language):
            raise unknown("language", language, ["en", "zh"])
        self.language = _code(language or _locale_name()) or "en"
        self._phrases = CHINESE if self.language == "zh" else {}

    def __call__(self, english: str, *values: object) -> str:
        return self._phrases.get(english, english).format(*values)

    def finished(self, sentence: str) -> str:
        """A phrase whose values are already filled in, as a run stores its notes."""
        for english, translated in self._phrases.items():
            pattern = re.escape(english).replace(r"\{\}", "(.+)")
            if match := re.fullmatch(pattern, sentence):
                return translated.format(*(self._phrases.get(v, v) for v in match.groups()))
        return sentence


def _locale_name() -> str:
    """Such as zh_CN.UTF-8. Windows sets no variable, and calls it Chinese (Simplified)_China."""
    names = filter(None, map(os.environ.get, LOCALE_VARIABLES))
    return next(names, None) or locale.setlocale(locale.LC_CTYPE)


def _code(name: str) -> str | None:
    return SPELLINGS.get(re.split(r"[-_ .:]", str(name).lower())[0])
