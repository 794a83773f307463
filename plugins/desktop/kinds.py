"""Which files are safe to open unasked. No list of dangerous kinds is ever complete."""

import stat
import sys
from pathlib import Path

DOCUMENT_KINDS = """
    txt md rst log csv tsv json yaml yml toml ini pdf epub rtf tex html htm ics vcf eml
    doc docx odt pages xls xlsx ods numbers ppt pptx odp key zip tar gz 7z
    png jpg jpeg gif webp heic bmp tif tiff svg psd
    mp3 m4a aac wav flac ogg opus mp4 m4v mov mkv webm avi
"""
DOCUMENTS = {f".{kind}" for kind in DOCUMENT_KINDS.split()}
# Desktops also go by contents: a script, Linux, Windows and macOS programs, and a Finder alias.
PROGRAM_STARTS = (b"#!", b"\x7fELF", b"MZ", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"book\0")


def may_run_code(path: Path) -> bool:
    """`path` has its symlinks resolved."""
    mode, suffix = path.stat().st_mode, path.suffix.lower()
    if stat.S_ISDIR(mode):
        is_bundle = sys.platform == "darwin" and suffix and suffix not in DOCUMENTS
        return bool(is_bundle) or suffix == ".app" or suffix.startswith(".{")
    if not stat.S_ISREG(mode) or mode & 0o111 or suffix not in DOCUMENTS:
        return True
    with path.open("rb") as file:
        start = file.read(4096)
    return start.startswith(PROGRAM_STARTS) or b"[Desktop Entry]" in start
