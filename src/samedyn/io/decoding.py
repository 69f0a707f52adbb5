"""From bytes, cut anywhere, to whole lines of text."""

import codecs
import re

from samedyn.errors import InputError

LOST = "\N{REPLACEMENT CHARACTER}"

_BEYOND_ASCII = re.compile(rb"[\x80-\xff][^\r\n]*([\r\n]?)")
_HEAD_CHARACTERS = 10_000


class Decoder:
    """Without an `encoding`, the first line that is not ASCII has it chosen for good.

    `rest` is the last line, while it lacks its end.
    """

    def __init__(self, name: str, encoding: str | None, is_strict: bool) -> None:
        self._name, self._encoding, self._undecoded, self.rest = name, encoding, b"", ""
        errors = "strict" if is_strict else "replace"
        self._decoder = codecs.getincrementaldecoder(encoding)(errors) if encoding else None

    def lines(self, data: bytes, is_last: bool) -> str:
        """Each ends in a newline, and has no padding."""
        try:
            text = self.rest + self._decoded(data, is_last)
        except UnicodeError:
            raise InputError(f"{self._name} is not text in {self._encoding}.") from None
        if "\0" in text:
            text = re.sub(r"\0+", "\0", text)
        if is_last:
            text = text.removesuffix("\x1a").removesuffix("\0")  # the end of a file under DOS
            text += "\n" * (text[-1:] not in "\n")
        ends = len(text) if is_last else len(text.rstrip("\r"))  # its line feed may follow
        end = max(text.rfind("\n"), text.rfind("\r", 0, ends)) + 1
        text, self.rest = text[:end].removeprefix("\ufeff"), text[end:]
        if "\r" in text:
            text = text.replace("\r\n", "\n")
        if "\r" in text:
            text = re.sub(r"\r+\n", "\n", text).replace("\r", "\n")
        if "\0" in text:
            # Loggers pad lines and files with NUL. Within a line it stands where bytes were lost.
            text = re.sub(r"(?m)^\0|\0$", "", text).replace("\0", LOST)
        return text

    def _decoded(self, data: bytes, is_last: bool) -> str:
        if self._decoder is None:
            data, self._undecoded = self._undecoded + data, b""
            if data.isascii() or not (line := _BEYOND_ASCII.search(data)):
                return data.decode("ascii")
            if not (line[1] or is_last or len(line[0]) > 2**22):
                self._undecoded = data
                return ""
            # In UTF-16 a line end has two bytes.
            sample = line[0][:-1] if line[1] and len(line[0]) % 2 else line[0]
            self._decoder = codecs.getincrementaldecoder(_encoding_of(sample))("replace")
        return self._decoder.decode(data, is_last)


def _encoding_of(sample: bytes) -> str:
    from charset_normalizer import from_bytes

    # A header is no prose, so the library is to ask what decodes, and not what reads well.
    choice = from_bytes(
        sample, 1, 1, 10, cp_isolation=["utf_8", "utf_16", "cp1252"], preemptive_behaviour=False
    ).best()
    return choice.encoding if choice else "utf_8"


def require_text(text: str, name: str) -> None:
    head = text[:_HEAD_CHARACTERS]
    if len(re.findall(rf"[\x01-\x08\x0e-\x19{LOST}]+(?=[^\n])", head)) > 2 + len(head) / 20:
        raise InputError(
            f"{name} is not a text table in UTF-8, UTF-16 with a byte-order mark or Windows-1252, "
            "and its name ends in no known binary format. If it is text, name its --encoding."
        )


def looks_garbled(text: str) -> bool:
    """As another alphabet does when it is taken for a Western one."""
    return re.search(rf"[\xc0-\xff]{{3}}|{LOST}", text) is not None
