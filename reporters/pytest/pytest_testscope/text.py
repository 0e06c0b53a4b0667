"""Truncates span attribute strings and logs warnings."""

import sys

# Longer strings are truncated in the middle to limit the request size.
_MAX_TEXT_LENGTH = 64 * 1024


def truncate_text(text: str) -> str:
    if len(text) > _MAX_TEXT_LENGTH:
        text = f"{text[: _MAX_TEXT_LENGTH // 2]}\n[...]\n{text[-_MAX_TEXT_LENGTH // 2 :]}"
    # A lone surrogate, as from an undecodable file name, cannot be encoded.
    return text.encode(errors="replace").decode()


def log_warning(message: str) -> None:
    print(f"testscope: {message}", file=sys.stderr)
