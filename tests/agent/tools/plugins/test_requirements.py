import json

import pytest

from meanwhile.tools.plugins.files import PluginCode, PluginError
from meanwhile.tools.plugins.requirements import declared_packages


def declared(text):
    return declared_packages(PluginCode("a", "a.py", {"a.py": f'"""Doc."""\n{text}\nx = 1\n'}))


def block(*packages):
    return f"# /// script\n# dependencies = {json.dumps(packages)}\n# ///"


def test_a_list_has_one_spelling_and_leaves_out_what_is_not_for_this_computer():
    listed = block("Zope_Thing [x] >= 1", "a; os_name != 'none'", "b; python_version < '3'", "A")
    assert declared(listed) == ("a", "zope-thing[x]>=1")


def test_meanwhile_itself_is_never_asked_for():
    assert declared(block("meanwhile", "Meanwhile_Assistant[x]>=0.1")) == ()


def test_a_block_may_have_several_lines_other_tables_and_stray_spaces():
    text = '# /// script \n# dependencies = [\n#\t"a",  # why\n# ]\n#\n# [tool.x]\n# ///  \n# More.'
    assert declared(text) == ("a",)
    assert declared("# /// other\n# dependencies = 3\n# ///") == ()


@pytest.mark.parametrize(
    "package",
    [
        "--index-url=http://example.invalid",
        "-r other.txt",
        "a --no-binary :all:",
        "a @ https://example.invalid/a.whl",
        "git+https://example.invalid/a",
        "./a",
        "a.tar.gz",
        "a-1-py3-none-any.whl[x]",
        "a===../b",
        "a==1+b.zip",
        "a\n--pre",
        "",
    ],
)
def test_only_names_and_versions_are_accepted(package):
    with pytest.raises(PluginError, match=r"a\.py, line 2: .* not a package's name"):
        declared(block(package))


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("# /// script\n#\n# dependencies = [a]\n# ///", "line 4: This is not valid TOML"),
        ('# /// script\n# dependencies = ["a"\n# ///', "line 3: This is not valid TOML"),
        ('# /// script\n# dependencies = "a"\n# ///', "must be a list"),
        ('# /// script\n# dependencies = ["a"]', "line 2: .* not closed"),
        (f"{block('a')}\n\n{block('b')}", "line 6: this is a second"),
        ('# /// script\n# requires-python = "<3"\n# ///', "requires Python <3, and Meanwhile runs"),
        ('# /// script\n# requires-python = "3.11"\n# ///', "Write it like"),
    ],
)
def test_a_fault_names_its_line_and_cause(text, fault):
    with pytest.raises(PluginError, match=fault):
        declared(text)
