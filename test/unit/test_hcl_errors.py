from hypothesis import given, settings
from hypothesis import strategies as st
from support import PROJECT

from hclopt.ir.context import open_context
from hclopt.reader import Source, read
from hclopt.support.diagnostics import HcloptError

SAMPLE = (PROJECT / "test" / "lit" / "hcl" / "every-op.mlir").read_text()


def first_error_line(text):
    source = Source("damaged.mlir", text.encode())
    with open_context(lambda _: None):
        try:
            read(source, lambda _: None)
        except HcloptError as failure:
            return source.locate(failure.diagnostics[0]).position.line
    return None


CODE_LINES = [n for n, line in enumerate(SAMPLE.splitlines()) if line.startswith("  ") and "hcl." in line]


@settings(max_examples=150)
@given(st.sampled_from(CODE_LINES), st.data())
def test_a_truncated_file_is_reported_where_it_ends(number, data):
    lines = SAMPLE.splitlines()
    kept = lines[number][: data.draw(st.integers(3, len(lines[number]) - 1))]
    assert first_error_line("\n".join([*lines[:number], kept])) == number + 1


@settings(max_examples=150)
@given(st.sampled_from(CODE_LINES), st.data())
def test_a_stray_character_is_reported_on_its_line(number, data):
    lines = SAMPLE.splitlines()
    at = data.draw(st.integers(2, len(lines[number])))
    inside_string = lines[number][:at].count('"') % 2
    lines[number] = lines[number][:at] + "~" + lines[number][at:]
    assert inside_string or first_error_line("\n".join(lines)) == number + 1
