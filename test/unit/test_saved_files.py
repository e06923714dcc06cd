"""Files as people save them, and inputs past the limits."""

import codecs
import os
import resource
import subprocess

import pytest
from support import COMMAND, PROJECT, error, hclopt

LITERAL = "a\N{NO-BREAK SPACE}é"
PLAIN = f"""// "naïve comment
func.func @main() -> i32 attributes {{note = "{LITERAL}"}} {{
  %seven = arith.constant 7 : i32
  return %seven : i32
}}
"""
SAVED = {
    "byte-order mark": lambda text: codecs.BOM_UTF8 + text.encode(),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "big-endian": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "web page": lambda text: text.replace("\n  ", "\n\xa0\u2003").replace(" : ", "\xa0:\u202f").encode(),
    "no final newline": lambda text: text.rstrip().encode(),
}


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("text", [PLAIN, (PROJECT / "examples/fixed.mlir").read_text()], ids=["upstream", "hcl"])
def test_it_gives_the_clean_file_s_result(tmp_path, way, text):
    (path := tmp_path / "mön dossier.mlir").write_bytes(SAVED[way](text))
    assert hclopt("", path).stdout == hclopt(text).stdout


@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF8])
def test_a_string_keeps_bytes_that_are_not_utf8(tmp_path, mark):
    (path := tmp_path / "a.mlir").write_bytes(mark + b'// caf\xe9\nmodule attributes {a.b = "caf\xe9"} {}')
    assert r'"caf\E9"' in hclopt("", path).stdout


def test_a_string_keeps_its_bytes_and_an_error_its_place(tmp_path):
    assert r'"a\C2\A0\C3\A9"' in hclopt(PLAIN).stdout
    (path := tmp_path / "a.mlir").write_bytes(SAVED["PowerShell"](PLAIN.replace("return %seven", "return %six")))
    assert error("", path).startswith(f"{path}:4:10: error")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (PLAIN.encode("utf-16-le"), "UTF-16 without a byte-order mark"),
        (codecs.BOM_UTF32_LE + PLAIN.encode("utf-32-le"), "UTF-32"),
        (codecs.BOM_UTF32_BE + PLAIN.encode("utf-32-be"), "UTF-32"),
        (PLAIN.encode("utf-16")[:-1], "starts as UTF-16"),
        (PLAIN.replace("%seven =", "%seven\u200b =").encode(), "zero width space"),
        ("module attributes {a.b = \u201cx\u201d} {}".encode(), "left double quotation mark"),
        (b"module\xa0{}", "0xa0 is neither ASCII nor UTF-8"),
    ],
)
def test_or_a_message_names_the_cause(tmp_path, data, cause):
    (tmp_path / "a.mlir").write_bytes(data)
    assert cause in error("", tmp_path / "a.mlir")


@pytest.mark.parametrize("data", [b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE])
def test_an_empty_file_is_an_empty_module(tmp_path, data):
    (path := tmp_path / os.fsdecode(b"caf\xe9.mlir")).write_bytes(data)
    assert hclopt("", path).stdout == "module {\n}\n\n"


def test_nothing_is_lost(tmp_path):
    (path := tmp_path / "a.mlir").write_text(PLAIN)
    assert "Is a directory" in error("", tmp_path)
    assert "Is a directory" in error(PLAIN, "-o", tmp_path)
    assert "No space left" in error(PLAIN, "-o", "/dev/full")
    error("", path, "--pipeline=lower-llvm", "--stop-after=cse", "-o", path)

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))

    done = subprocess.run([*COMMAND, path, "-o", path], preexec_fn=fill_the_disk, capture_output=True, text=True)
    assert done.returncode == 1 and "File too large" in done.stderr
    assert (path.read_text(), os.listdir(tmp_path)) == (PLAIN, ["a.mlir"])
    hclopt("", path, "-o", path)
    assert path.read_text() == hclopt(PLAIN).stdout


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("module {\n" * 500_000, "<stdin>:10001:8: error: this is nested deeper than the limit of 10000"),
        ("module attributes {a.b = " + "[" * 500_000, "nested deeper"),
        ("!t = " + "tuple<" * 500_000, "nested deeper"),
        ("#m = affine_map<(d) -> (" + "-" * 500_000, "<stdin>:1:10025: error: this expression has more operators"),
        ("#a0 = [1]\n" + "".join(f"#a{n + 1} = [#a{n}, #a{n}]\n" for n in range(80)), "larger than the limit"),
    ],
    ids=["regions", "attributes", "types", "operators", "aliases"],
)
def test_past_a_limit_comes_a_refusal_under_a_cap(text, message):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    assert message in hclopt(text, status=1, preexec_fn=cap).stderr


def test_brackets_in_strings_comments_and_arrows_do_not_count():
    function = 'func.func private @f{}() -> () attributes {{a = "((((", b = affine_set<(i) : (i <= 3)>}} // {{{{\n'
    assert hclopt("".join(map(function.format, range(11_000)))).stdout.count("func.func") == 11_000


def test_a_file_past_the_limit_is_not_even_read(tmp_path):
    with open(tmp_path / "huge.mlir", "wb") as file:
        file.truncate(3 << 30)
    assert "limit of 2 GiB" in error("", tmp_path / "huge.mlir")


def test_a_constant_too_large_to_write_out():
    huge = "tensor<1000000x1000000xf32>"
    text = f"func.func @main() -> {huge} {{ %c = arith.constant dense<1.0> : {huge} return %c : {huge} }}"
    assert "more elements than the limit" in error(text, "--run")
