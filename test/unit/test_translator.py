"""Text that MLIR 22 accepts passes through the translator unchanged, so a file may mix old syntax with new."""

import re

import pytest
from support import PROJECT, hclopt

from hclopt.ir import printing
from hclopt.ir.context import open_context
from hclopt.native.print_flags import PrintFlags
from hclopt.reader import Source, native, read
from hclopt.reader.source_map import SourceMap
from hclopt.reader.translator import translate
from hclopt.support.diagnostics import HcloptError

FOLDERS = [PROJECT / "examples", PROJECT / "test/lit", PROJECT.parent / "shared/suites/upstream"]
# These parse, as unregistered ops or with an attribute dropped, and are translated on purpose.
MISREAD = re.compile(rb'[!"](hcl|allo)[.<]|"std\.|extra_[io]types|_mode = "')


def parts_in(folder):
    for path in sorted(folder.rglob("*.mlir")):
        for number, part in enumerate(re.split(rb"// -----", path.read_bytes())):
            yield f"{path}, part {number + 1}", part


def both_forms(module):
    return [printing.text(module.operation, PrintFlags(op_generic=generic, debuginfo=generic)) for generic in (0, 1)]


def is_changed(data):
    translator = translate(text := data.decode("latin-1"))
    return bool(translator.failure or translator.upgrades or SourceMap(text, translator.edits).after != text)


@pytest.mark.parametrize("folder", [folder for folder in FOLDERS if folder.is_dir()], ids=lambda folder: folder.name)
def test_valid_text_is_unchanged(folder):
    changed, tried = [], 0
    with open_context(lambda _: None, allow_unregistered=True):
        for name, part in parts_in(folder):
            try:
                forms = [] if MISREAD.search(part) else [part, *both_forms(native.parse_text(part))]
            except HcloptError:
                continue
            tried += len(forms)
            changed += [name for form in forms if is_changed(form)]
    assert tried >= 10 and changed == []


def test_what_was_upgraded_is_not_upgraded_again():
    upgraded = []
    for name, part in parts_in(PROJECT / "test/lit/older"):
        with open_context(lambda _: None):
            try:
                forms = both_forms(read(Source(name, part), lambda _: None))
            except HcloptError:
                continue
            upgraded += [(name, is_changed(form)) for form in forms]
    assert len(upgraded) >= 10 and [name for name, changed in upgraded if changed] == []


def test_a_blank_may_precede_the_bracket_of_a_type_in_an_hcl_op():
    text = "func.func @main(%m: memref <2xi32>) { hcl.print_memref(%m) : memref\t<2xi32>\n return }"
    assert "[4,  5]" in hclopt(text, "--run", "--arg=[4, 5]").stdout
