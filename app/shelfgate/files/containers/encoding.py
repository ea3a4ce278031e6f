"""Which encoding a text file has.

charset-normalizer needs more text than a short price list holds, so each candidate is first judged by
whether it yields the characters that its language commonly uses. The library settles close calls.
"""

import codecs
import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from shelfgate.errors import FileCode, Refusal
from shelfgate.files.containers.book import HeaderScore
from shelfgate.files.limits import MB
from shelfgate.i18n import N_

ENCODINGS = {
    "utf-8": N_("Unicode (UTF-8)"),
    "utf-16": N_("Unicode (UTF-16)"),
    "gb18030": N_("Simplified Chinese (GB18030, GBK)"),
    "big5": N_("Traditional Chinese (Big5)"),
    "shift_jis": N_("Japanese (Shift-JIS)"),
    "cp1251": N_("Cyrillic (Windows-1251)"),
    "cp1252": N_("Western European (Windows-1252)"),
}
# What Windows writes under these names is a superset of the standard.
_SUPERSETS = {"big5": "cp950", "shift_jis": "cp932", "gbk": "gb18030", "gb2312": "gb18030"}
_NOT_FOR_FILES = {"utf-7", "unicode-escape", "raw-unicode-escape", "idna", "punycode", "undefined"}
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_DECLARED = re.compile(rb"\s*<\?xml[^>]*encoding=[\"']([\w-]+)")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1e]")
_SAMPLE = 32 * 1024


def listed_name(codec: str) -> str:
    """The name under which `ENCODINGS` offers a codec."""
    return {"cp950": "big5", "cp932": "shift_jis", "utf-16-le": "utf-16", "utf-16-be": "utf-16"}.get(codec, codec)


def choose_encoding(path: Path, chosen: str | None, score: HeaderScore) -> str:
    with path.open("rb") as file:
        head = file.read(_SAMPLE)
    if chosen:
        codec = _codec(chosen)
        if codec == "utf-16" and not head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return _unmarked_utf16(head) or "utf-16-le"
        return codec
    if wide := next((name for mark, name in _MARKS if head.startswith(mark)), _unmarked_utf16(head)):
        return wide
    is_utf8 = first_bad_line(path, "utf-8") is None
    judged = head.lstrip().partition(b"\n")[0] if is_utf8 else head
    if len(_CONTROL.findall(judged)) > len(judged) / 20:
        raise FileCode.FILE_NOT_TEXT.refusal()
    if is_utf8 or head.startswith(codecs.BOM_UTF8):
        return "utf-8"
    if (declared := _DECLARED.match(head)) and not declared[1].lower().startswith(b"utf"):
        return _codec(declared[1].decode())
    return _guess(path, score)


def first_bad_line(path: Path, codec: str) -> int | None:
    decoder = codecs.getincrementaldecoder(codec)()
    line = 1
    with path.open("rb") as file:
        try:
            while chunk := file.read(MB):
                line += decoder.decode(chunk).count("\n")
            decoder.decode(b"", final=True)
        except UnicodeDecodeError as error:
            return line + error.object[: error.start].count(b"\n")
        except UnicodeError:
            return line
    return None


def wrong_encoding(path: Path, codec: str) -> Refusal:
    return FileCode.ENCODING_WRONG.refusal(line=first_bad_line(path, codec), encoding=listed_name(codec))


def _codec(name: str) -> str:
    try:
        b"a".decode(name, "ignore")  # refuses codecs that are not for text, such as zip
        codec = codecs.lookup(name).name
    except (LookupError, ValueError):
        codec = "undefined"
    if codec in _NOT_FOR_FILES:
        raise FileCode.ENCODING_UNKNOWN.refusal(encoding=name)
    return _SUPERSETS.get(codec, codec)


def _unmarked_utf16(head: bytes) -> str | None:
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 10 and min(even, odd) <= max(even, odd) / 5:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _telling_lines(path: Path) -> bytes:
    """The first lines that are not plain ASCII, however far into the file they are."""
    sample = bytearray()
    with path.open("rb") as file:
        while len(sample) < _SAMPLE and (chunk := file.read(MB) + file.readline(MB)):
            if not chunk.isascii():
                sample += b"".join(line for line in chunk.splitlines(keepends=True) if not line.isascii())
    return bytes(sample[:_SAMPLE])


def _guess(path: Path, score: HeaderScore) -> str:
    sample = _telling_lines(path)
    as_utf8 = codecs.getincrementaldecoder("utf-8")("replace").decode(sample)
    broken = as_utf8.count("\ufffd")
    if sum(not char.isascii() for char in as_utf8) - broken >= max(2 * broken, 1):
        return "utf-8"  # with a damaged line, which reading will name
    scores = {}
    for codec, plausibility in _CANDIDATES.items():
        try:
            text = codecs.getincrementaldecoder(codec)().decode(sample)
        except UnicodeDecodeError:
            continue
        cells = [cell for cell in re.split(r'[,;\t|"\r\n]', text[:2000]) if not cell.isascii()]
        scores[codec] = plausibility(text) + 0.2 * min(score(cells), 2)
    if not scores:
        return "utf-8"
    ranked = sorted(scores, key=lambda codec: -scores[codec])
    close = [codec for codec in ranked if scores[codec] > scores[ranked[0]] - 0.03]
    if len(close) > 1 and len(sample) > 200:
        from charset_normalizer import from_bytes

        if (best := from_bytes(sample, cp_isolation=close).best()) and best.encoding in close:
            return best.encoding
    return ranked[0]


# The double-byte codes of each standard's punctuation and everyday characters.
_COMMON = {
    "gb2312": ((0xA1A1, 0xA3FE), (0xB0A1, 0xD7FE)),
    "cp950": ((0xA140, 0xA2FE), (0xA440, 0xC67E)),
    "cp932": ((0x8140, 0x8396), (0x889F, 0x9872)),
}


@cache
def _is_common(char: str, codec: str) -> bool:
    code = int.from_bytes(char.encode(codec, "ignore"))
    return any(low <= code <= high for low, high in _COMMON[codec])


def _east_asian(codec: str, text: str) -> float:
    total = 0.0
    runs = list(re.finditer(r"[^\x00-\x7f]+", text))
    for run in runs:
        # An accent and the letter after it also decode as one ideograph, inside a Latin word.
        in_word = len(run[0]) == 1 and re.search("[a-z]", text[max(run.start() - 1, 0) : run.end() + 1])
        weights = (1 if _is_common(char, codec) else 0.4 if "ｦ" <= char <= "ﾟ" else 0.2 for char in run[0])
        total += sum(weights) * (0.5 if in_word else 1)
    return total / max(sum(len(run[0]) for run in runs), 1)


def _alphabetic(word_pattern: str, text: str) -> float:
    """The share of the characters beyond ASCII that stand in well-formed words, or are usual signs."""
    good = total = 0
    for token in re.findall(r"[^\W\d_]+|[^\x00-\x7f]", text):
        if count := sum(not char.isascii() for char in token):
            total += count
            usual_case = token[1:].islower() or token.isupper() or len(token) == 1
            is_word = re.fullmatch(word_pattern, token, re.IGNORECASE) and usual_case
            good += count if is_word or token in "€£¥°®©™«»–—‘’“”„…•·×½¼¾²³§№¡¿ºªµ\xa0" else 0
    return 0.98 * good / max(total, 1)


_CANDIDATES: dict[str, Callable[[str], float]] = {
    "cp1252": partial(_alphabetic, r"(?!.*[^a-z]{3})(?:(?=.*[a-z])[a-zß-öø-ÿœšžµº²³]+|[àéèø])"),
    "gb18030": partial(_east_asian, "gb2312"),
    "cp1251": partial(_alphabetic, r"[а-яёіїєґў]+"),
    "cp932": partial(_east_asian, "cp932"),
    "cp950": partial(_east_asian, "cp950"),
}
