"""The sorts of torch-mlir and IREE as a stable merge sort. Their own loops are a bubble sort."""

from hclopt.ir import ops, predicates
from hclopt.ir.builder import Builder
from hclopt.native.bindings import ir

_SORTS = ("tm_tensor.sort", "iree_linalg_ext.sort")
_COMPARISON = "hclopt.in_order"
_SAMPLED = 32
"""One element in so many gives a top-k its bar."""
_ROUNDS = """%rounds = scf.while (%so_far = %c0) : (index) -> index {
    %run = arith.shli %c1, %so_far : index
    %is_short = arith.cmpi ult, %run, %count : index
    scf.condition(%is_short) %so_far : index
  } do {
  ^again(%so_far: index):
    %more = arith.addi %so_far, %c1 : index
    scf.yield %more : index
  }"""


def expand(root: ir.Operation) -> None:
    for op in ops.walk(root, _SORTS):
        if op.results and all(isinstance(each.type, ir.RankedTensorType) for each in op.operands):
            if op.name.startswith("tm_tensor"):
                _rank_nan_highest(op)
            _replace(op)


def _replace(sort: ir.Operation) -> None:
    dimension, given = sort.attributes["dimension"].value, list(sort.operands)[: len(sort.results)]
    inputs = {f"given{n}": value for n, value in enumerate(given)}
    outputs = {f"sorted0_{n}": value.type for n, value in enumerate(given)}
    text = _Writer([value.type for value in given], dimension).text(_most_wanted(sort, dimension))
    results = Builder.before(sort).snippet(text, inputs, outputs)
    for comparison in ops.walk(sort.parent.operation, (_COMPARISON,)):
        _compare_in_line(comparison, sort)
    ops.replace(sort, results)


def _rank_nan_highest(sort: ir.Operation) -> None:
    """As PyTorch does. torch-mlir's comparison gives it no place at all."""
    for test in ops.walk(sort, ("arith.cmpf",)):
        if (name := predicates.of(test).name) in ("ole", "oge"):
            higher, build = test.operands[name == "ole"], Builder.before(test)
            text = f"""%in_order = arith.cmpf {name}, %a, %b : {higher.type}
              %is_nan = arith.cmpf uno, %higher, %higher : {higher.type}
              %either = arith.ori %in_order, %is_nan : i1"""
            inputs = {"a": test.operands[0], "b": test.operands[1], "higher": higher}
            ops.replace(test, build.snippet(text, inputs, {"either": test.result.type}))


def _most_wanted(sort: ir.Operation, dimension: int) -> int | None:
    """A top-k is a sort of which only slices from the start are used."""
    most = 0
    for user in (user for result in sort.results for user, _ in ops.uses(result)):
        if user.name != "tensor.extract_slice":
            return None
        offset, size, stride = (
            user.attributes[f"static_{each}"][dimension] for each in ("offsets", "sizes", "strides")
        )
        if offset < 0 or size < 0 or stride != 1:
            return None
        most = max(most, offset + size)
    return most or None


def _compare_in_line(comparison: ir.Operation, sort: ir.Operation) -> None:
    copy = sort.clone(ir.InsertionPoint(comparison)).operation
    block = ops.body(copy)
    for argument, value in zip(block.arguments, comparison.operands, strict=True):
        argument.replace_all_uses_with(value)
    *statements, ending = ops.ops_in(block)
    for statement in statements:
        statement.move_before(comparison)
    ops.replace(comparison, list(ending.operands))
    copy.erase()


class _Writer:
    """Each line is merged to and fro between the two rows of a scratch tensor, in runs of doubling length."""

    def __init__(self, types: list[ir.RankedTensorType], dimension: int) -> None:
        self._types, self._dimension = types, dimension
        self._scratch = [f"tensor<2x?x{each.element_type}>" for each in types]
        self._place = ", ".join(f"%i{n}" for n in range(types[0].rank))

    def text(self, most: int | None) -> str:
        """With a `most`, what lies behind so many in the result is left unsorted."""
        lines = [f"%c{n} = arith.constant {n} : index" for n in (0, 1, 2, _SAMPLED)]
        for n in range(self._types[0].rank):
            lines.append(f"%d{n} = arith.constant {n} : index\n%n{n} = tensor.dim %given0, %d{n} : {self._types[0]}")
        lines.append(f"""%length = arith.addi %n{self._dimension}, %c0 : index
          %most = {f"arith.constant {most}" if most else "arith.addi %length, %c0"} : index
          %wanted = arith.minui %most, %length : index
          %share = arith.divui %length, %c{_SAMPLED} : index
          %sample = arith.maxui %share, %wanted : index
          %sieves = arith.cmpi ult, %sample, %length : index
          %first_stage = arith.select %sieves, %c0, %c1 : index""")
        others = [n for n in range(self._types[0].rank) if n != self._dimension]
        return "\n".join([*lines, self._each_line(others, "given")])

    def _each(self, pattern: str, separator: str = ", ") -> str:
        """For each operand, with its number for `#` and its types for `WHOLE`, `SCRATCH` and `ELEMENT`."""
        return separator.join(
            pattern.replace("#", str(n))
            .replace("WHOLE", str(whole))
            .replace("SCRATCH", scratch)
            .replace("ELEMENT", str(whole.element_type))
            for n, (whole, scratch) in enumerate(zip(self._types, self._scratch, strict=True))
        )

    def _each_line(self, others: list[int], before: str, depth: int = 0) -> str:
        each, lines = self._each, "\n"
        if others:
            n, inside = others[0], f"partly{depth}_"
            return f"""{each(f"%sorted{depth}_#")} = scf.for %i{n} = %c0 to %n{n} step %c1
                iter_args({each(f"%{inside}# = %{before}#")}) -> ({each("WHOLE")}) {{
              {self._each_line(others[1:], inside, depth + 1)}
              scf.yield {each(f"%sorted{depth + 1}_#")} : {each("WHOLE")}
            }}"""
        i = f"%i{self._dimension}"
        return f"""{each("%empty# = tensor.empty(%length) : SCRATCH", lines)}
        %last_row, {each("%best#")} = scf.for %stage = %first_stage to %c2 step %c1
            iter_args(%row = %c0, {each("%q# = %empty#")}) -> (index, {each("SCRATCH")}) {{
          {self._candidates(before)}
          {self._merges()}
          %new_row = arith.andi %rounds, %c1 : index
          scf.yield %new_row, {each("%merged#")} : index, {each("SCRATCH")}
        }}
        {each(f"%sorted{depth}_#")} = scf.for {i} = %c0 to %wanted step %c1
            iter_args({each(f"%s# = %{before}#")}) -> ({each("WHOLE")}) {{
          {each(f"%x# = tensor.extract %best#[%last_row, {i}] : SCRATCH", lines)}
          {each(f"%t# = tensor.insert %x# into %s#[{self._place}] : WHOLE", lines)}
          scf.yield {each("%t#")} : {each("WHOLE")}
        }}"""

    def _candidates(self, source: str) -> str:
        """A top-k first ranks a sample, and then only what the last of its best does not beat."""
        each, lines, i = self._each, "\n", f"%i{self._dimension}"
        return f"""%is_final = arith.cmpi eq, %stage, %c1 : index
        %has_bar = arith.andi %is_final, %sieves : i1
        %count, {each("%filled#")} = scf.if %has_bar -> (index, {each("SCRATCH")}) {{
          %lowest = arith.subi %wanted, %c1 : index
          {each("%bar# = tensor.extract %q#[%row, %lowest] : SCRATCH", lines)}
          %all, {each("%sieved#")} = scf.for {i} = %c0 to %length step %c1
              iter_args(%k = %c0, {each("%s# = %q#")}) -> (index, {each("SCRATCH")}) {{
            {each(f"%x# = tensor.extract %{source}#[{self._place}] : WHOLE", lines)}
            {each("%t# = tensor.insert %x# into %s#[%c0, %k] : SCRATCH", lines)}
            {self._is_before("%bar#", "%x#")}
            %next = arith.addi %k, %c1 : index
            %kept = arith.select %passes, %k, %next : index
            scf.yield %kept, {each("%t#")} : index, {each("SCRATCH")}
          }}
          scf.yield %all, {each("%sieved#")} : index, {each("SCRATCH")}
        }} else {{
          %all = arith.select %is_final, %length, %sample : index
          {each("%copied#")} = scf.for {i} = %c0 to %all step %c1
              iter_args({each("%s# = %q#")}) -> ({each("SCRATCH")}) {{
            {each(f"%x# = tensor.extract %{source}#[{self._place}] : WHOLE", lines)}
            {each(f"%t# = tensor.insert %x# into %s#[%c0, {i}] : SCRATCH", lines)}
            scf.yield {each("%t#")} : {each("SCRATCH")}
          }}
          scf.yield %all, {each("%copied#")} : index, {each("SCRATCH")}
        }}"""

    def _is_before(self, first: str, second: str) -> str:
        """Defines `%passes`. Of equals, neither passes the other, whether the comparison is strict or not."""
        each, compared = self._each, f"({self._each('ELEMENT, ELEMENT')}) -> i1"
        return f"""%may_pass = "{_COMPARISON}"({each(f"{first}, {second}")}) : {compared}
          %may_stay = "{_COMPARISON}"({each(f"{second}, {first}")}) : {compared}
          %passes = arith.cmpi ugt, %may_pass, %may_stay : i1"""

    def _merges(self) -> str:
        """Only the first `%most` of each run are merged."""
        each, lines, scratch = self._each, "\n", self._each("SCRATCH")
        return f"""{_ROUNDS}
        %last = arith.subi %count, %c1 : index
        {each("%merged#")} = scf.for %round = %c0 to %rounds step %c1
            iter_args({each("%r# = %filled#")}) -> ({scratch}) {{
          %from = arith.andi %round, %c1 : index
          %to = arith.xori %from, %c1 : index
          %run = arith.shli %c1, %round : index
          %pair = arith.addi %run, %run : index
          {each("%paired#")} = scf.for %start = %c0 to %count step %pair
              iter_args({each("%p# = %r#")}) -> ({scratch}) {{
            %after_run = arith.addi %start, %run : index
            %after_pair = arith.addi %start, %pair : index
            %after_most = arith.addi %start, %most : index
            %middle = arith.minui %after_run, %count : index
            %end = arith.minui %after_pair, %count : index
            %stop = arith.minui %after_most, %end : index
            %ended:2, {each("%done#")} = scf.for %k = %start to %stop step %c1
                iter_args(%left = %start, %right = %middle, {each("%s# = %p#")}) -> (index, index, {scratch}) {{
              %right_or_last = arith.minui %right, %last : index
              %left_or_last = arith.minui %left, %last : index
              {each("%a# = tensor.extract %s#[%from, %left_or_last] : SCRATCH", lines)}
              {each("%b# = tensor.extract %s#[%from, %right_or_last] : SCRATCH", lines)}
              {self._is_before("%b#", "%a#")}
              %has_right = arith.cmpi ult, %right, %end : index
              %lacks_left = arith.cmpi uge, %left, %middle : index
              %is_ahead = arith.andi %passes, %has_right : i1
              %takes_right = arith.ori %is_ahead, %lacks_left : i1
              {each("%x# = arith.select %takes_right, %b#, %a# : ELEMENT", lines)}
              {each("%t# = tensor.insert %x# into %s#[%to, %k] : SCRATCH", lines)}
              %right_step = arith.index_castui %takes_right : i1 to index
              %left_step = arith.xori %right_step, %c1 : index
              %next_left = arith.addi %left, %left_step : index
              %next_right = arith.addi %right, %right_step : index
              scf.yield %next_left, %next_right, {each("%t#")} : index, index, {scratch}
            }}
            scf.yield {each("%done#")} : {scratch}
          }}
          scf.yield {each("%paired#")} : {scratch}
        }}"""
