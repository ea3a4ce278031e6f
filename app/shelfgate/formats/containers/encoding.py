"""Chooses the encoding of a text file: the user's, or else the one that chardet detects."""

import codecs
import io
import re
from contextlib import suppress
from pathlib import Path
from typing import IO

from shelfgate.errors import FileCode, Refusal
from shelfgate.formats.limits import MB
from shelfgate.i18n import N_

ENCODINGS = {
    "utf-8": N_("Unicode (UTF-8)"),
    "utf-16": N_("Unicode (UTF-16)"),
    "ascii": N_("Plain text (ASCII)"),
    "cp1252": N_("Western European (Windows-1252)"),
    "cp1250": N_("Central European (Windows-1250)"),
    "cp1257": N_("Baltic (Windows-1257)"),
    "cp1251": N_("Cyrillic (Windows-1251)"),
    "cp1253": N_("Greek (Windows-1253)"),
    "cp1254": N_("Turkish (Windows-1254)"),
    "cp1255": N_("Hebrew (Windows-1255)"),
    "cp1256": N_("Arabic (Windows-1256)"),
    "cp1258": N_("Vietnamese (Windows-1258)"),
    "cp874": N_("Thai (Windows-874)"),
    "gb18030": N_("Simplified Chinese (GB18030, GBK)"),
    "big5": N_("Traditional Chinese (Big5)"),
    "shift_jis": N_("Japanese (Shift-JIS)"),
    "cp949": N_("Korean (Windows-949)"),
}
# Other codecs, by the entry of `ENCODINGS` that they are shown as.
_LISTED_AS = {
    "utf-8-sig": "utf-8",
    "utf-16-le": "utf-16",
    "utf-16-be": "utf-16",
    "cp950": "big5",
    "big5hkscs": "big5",
    "cp932": "shift_jis",
}
_CANDIDATES = {*ENCODINGS, "cp932", "utf-8-sig", "utf-16-le", "utf-16-be", "utf-32"} - {"shift_jis"}
# What Windows writes under these names is a superset of the standard.
_SUPERSETS = {"big5": "cp950", "shift_jis": "cp932", "gbk": "gb18030", "gb2312": "gb18030"}
_NOT_FOR_FILES = {"utf-7", "unicode-escape", "raw-unicode-escape", "idna", "punycode", "undefined"}
_LEFT_OUT_OF_SAMPLE = re.compile(
    rb"""
      \A \s+ (?=<\?xml)
    | \A (?!<\?xml) [\x01-\x7f]+ (?=[\t\r\n,;])  # the ASCII cells at the start
    | (?<=[\t\r\n,;>]) (?!<\?xml) [\x01-\x7f]* (?:[\t\r\n,;>]|\Z)  # later ASCII cells
    | \0{8,}  # padding
    """,
    re.VERBOSE,
)
_SEPARATORS_AS_SPACES = bytes.maketrans(b"\t\v\r\n,;", b" " * 6)
_SAMPLE_BYTES = 200_000
_CONTROLS = bytes([*range(9), *range(14, 32)])
_STRAY_CONTROLS = 0.05  # of all bytes; random data has twice as many, and UTF-16 far more
_WESTERN = "cp1252"
_MIN_NON_ASCII_BYTES = 3  # distinct ones outside ASCII
# UTF-8 for an accented Latin letter, a dash, a curly quote or a euro sign, which Windows-1252 shows as `Ã©` or `â€™`.
_COMMON_UTF8 = re.compile(rb"\xc3[\x80-\xbf]|\xe2[\x80-\x84][\x80-\xbf]")


def listed_name(codec: str) -> str:
    """Return the name under which `ENCODINGS` lists a codec."""
    return _LISTED_AS.get(codec, codec)


def detect_encoding(file: IO[bytes]) -> str | None:
    """Return the codec that chardet detects, or None for binary data."""
    import chardet

    sample = _sample(file)
    is_xml = sample.startswith(b"<?xml")  # its declaration may name any encoding
    candidates = None if is_xml else _CANDIDATES
    return chardet.detect(sample, include_encodings=candidates, prefer_superset=is_xml, compat_names=False)["encoding"]


def _sample(file: IO[bytes]) -> bytes:
    """Collect the non-ASCII cells of the whole file, since chardet reads only the start of its input."""
    sample = b""
    while len(sample) < _SAMPLE_BYTES and (chunk := file.read(MB)):
        text = chunk.translate(None, _CONTROLS)
        # Among so few cells, one stray control character would make the sample look like binary data.
        is_text = len(chunk) - len(text) < len(chunk) * _STRAY_CONTROLS
        sample = _LEFT_OUT_OF_SAMPLE.sub(b"", sample + (text if is_text else chunk))
    return sample.translate(_SEPARATORS_AS_SPACES)


def decode(data: bytes, charset: str | None = None) -> str:
    """Decode an HTTP body for display, by its stated charset if Python has it. Undecodable bytes are replaced."""
    if charset:
        with suppress(LookupError, UnicodeError):
            return data.decode(charset, errors="replace")
    return data.decode(detect_encoding(io.BytesIO(data)) or "utf-8", errors="replace")


def choose_encoding(path: Path, chosen: str | None) -> str:
    """Return the codec to read a file with. Refuse binary data, damaged UTF-8 and an unknown name."""
    with path.open("rb") as file:
        codec = _codec(chosen, file.read(2)) if chosen else detect_encoding(file)
    if codec is None:
        raise FileCode.FILE_NOT_TEXT.refusal()
    if not chosen and is_legacy(codec) and _is_partly_utf8(_sample_of(path), codec):
        raise encoding_refusal(path, "utf-8")
    return codec


def is_legacy(codec: str) -> bool:
    return not codec.startswith(("utf", "ascii"))


def _sample_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return _sample(file)


def _is_partly_utf8(sample: bytes, codec: str) -> bool:
    """Whether the codec would garble text that is UTF-8. One bad byte makes chardet rule UTF-8 out."""
    valid = sample.decode("utf-8", "ignore")
    letters, bad_bytes = sum(not char.isascii() for char in valid), len(sample) - len(valid.encode())
    return 0 < bad_bytes <= letters or (codec == _WESTERN and _COMMON_UTF8.search(sample) is not None)


def ambiguous_decodings(path: Path, codec: str) -> dict[str, str]:
    """Return one word as Windows-1252 and `codec` decode it, by codec, if too few letters tell the two apart."""
    sample = _sample_of(path)
    if len({byte for byte in sample if byte > 127}) >= _MIN_NON_ASCII_BYTES or sample.startswith(b"<?xml"):
        return {}
    for word in sample.split():
        readings = {name: word.decode(name, "replace") for name in (_WESTERN, codec)}
        if len(set(readings.values())) > 1:
            return readings
    return {}


def _codec(name: str, start: bytes) -> str:
    try:
        b"a".decode(name, "ignore")  # refuses codecs that are not for text, such as zip
        codec = codecs.lookup(name).name
    except (LookupError, ValueError):
        codec = "undefined"
    if codec in _NOT_FOR_FILES:
        raise FileCode.ENCODING_UNKNOWN.refusal(encoding=name)
    if codec == "utf-16" and start not in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        return "utf-16-le"  # Python's utf-16 stream needs a byte-order mark
    return _SUPERSETS.get(codec, codec)


def encoding_refusal(path: Path, codec: str) -> Refusal:
    """Return the refusal for a file that the codec cannot decode, naming the first line that fails."""
    decoder = codecs.getincrementaldecoder(codec)()
    line = 1
    with path.open("rb") as file:
        try:
            while chunk := file.read(MB):
                line += decoder.decode(chunk).count("\n")
            decoder.decode(b"", final=True)
        except UnicodeError as error:
            line += error.object[: error.start].count(b"\n") if isinstance(error, UnicodeDecodeError) else 0
    return FileCode.ENCODING_WRONG.refusal(line=line, encoding=listed_name(codec))
