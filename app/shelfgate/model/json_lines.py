"""JSON that stays on one line for every reader."""

import orjson


def on_one_line(body: bytes) -> bytes:
    """Escape the three characters that JSON allows in a string and that some readers take for the end of a line."""
    if body.isascii():
        return body
    return (
        body.replace(b"\xe2\x80\xa8", rb"\u2028").replace(b"\xe2\x80\xa9", rb"\u2029").replace(b"\xc2\x85", rb"\u0085")
    )


def json_line(value: object) -> bytes:
    return on_one_line(orjson.dumps(value)) + b"\n"
