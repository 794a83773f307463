import pytest

from meanwhile import MeanwhileError, TextFile

SAVED_AS = [
    ("", "utf-8"),
    ("\ufeff", "utf-8"),
    ("\ufeff", "utf-16-le"),
    ("\ufeff", "utf-16-be"),
    ("\ufeff", "utf-32-le"),
]


@pytest.mark.parametrize("text", ["", "é", "café “€5”\r\n"])
@pytest.mark.parametrize(("bom", "encoding"), SAVED_AS)
def test_an_edit_keeps_the_encoding(tmp_path, bom, encoding, text):
    path = tmp_path / "a"
    path.write_bytes((bom + text).encode(encoding))
    file = TextFile(path)
    assert file.text == text
    file.save(f"{text}żurek")
    assert path.read_bytes() == f"{bom}{text}żurek".encode(encoding)


@pytest.mark.parametrize(("added", "encoding"), [("crème", "cp1252"), ("żurek", "utf-8")])
def test_windows_1252_becomes_utf_8_only_when_it_must(tmp_path, added, encoding):
    path = tmp_path / "a"
    path.write_bytes("café “€5”".encode("cp1252"))
    file = TextFile(path)
    file.save(file.text + added)
    assert path.read_bytes() == f"café “€5”{added}".encode(encoding)


@pytest.mark.parametrize("data", ["tea".encode("utf-16-le"), "tea".encode("utf-16")[:-1]])
def test_what_is_not_text_is_refused_by_name(tmp_path, data):
    (tmp_path / "a.md").write_bytes(data)
    with pytest.raises(MeanwhileError, match=r"a\.md: .* Save it as UTF-8"):
        TextFile(tmp_path / "a.md")
