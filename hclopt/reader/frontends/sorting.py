"""The sorts of torch-mlir and IREE as a stable merge sort. Their own loops are a bubble sort."""

from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.native.bindings import ir

_SORTS = ("tm_tensor.sort", "iree_linalg_ext.sort")
_COMPARISON = "hclopt.in_order"
_ROUNDS = """%wanted = arith.minui %most, %length : index
  %last = arith.subi %length, %c1 : index
  %rounds = scf.while (%count = %c0) : (index) -> index {
    %run = arith.shli %c1, %count : index
    %is_short = arith.cmpi ult, %run, %length : index
    scf.condition(%is_short) %count : index
  } do {
  ^again(%count: index):
    %more = arith.addi %count, %c1 : index
    scf.yield %more : index
  }
  %last_row = arith.andi %rounds, %c1 : index"""


def expand(root: ir.Operation) -> None:
    for op in ops.walk(root, _SORTS):
        if op.results and all(isinstance(each.type, ir.RankedTensorType) for each in op.operands):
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
        """Only the first `most` of each run are merged. What lies behind them in the result is left unsorted."""
        lines = ["%c0 = arith.constant 0 : index", "%c1 = arith.constant 1 : index"]
        for n in range(self._types[0].rank):
            lines.append(f"%d{n} = arith.constant {n} : index\n%n{n} = tensor.dim %given0, %d{n} : {self._types[0]}")
        lines.append(f"%length = arith.addi %n{self._dimension}, %c0 : index")
        lines.append(f"%most = arith.constant {most} : index" if most else "%most = arith.addi %length, %c0 : index")
        lines.append(_ROUNDS)
        return "\n".join(
            [*lines, self._each_line([n for n in range(self._types[0].rank) if n != self._dimension], "given")]
        )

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
        {each("%filled#")} = scf.for {i} = %c0 to %length step %c1
            iter_args({each("%s# = %empty#")}) -> ({each("SCRATCH")}) {{
          {each(f"%x# = tensor.extract %{before}#[{self._place}] : WHOLE", lines)}
          {each(f"%t# = tensor.insert %x# into %s#[%c0, {i}] : SCRATCH", lines)}
          scf.yield {each("%t#")} : {each("SCRATCH")}
        }}
        {self._merges()}
        {each(f"%sorted{depth}_#")} = scf.for {i} = %c0 to %wanted step %c1
            iter_args({each(f"%s# = %{before}#")}) -> ({each("WHOLE")}) {{
          {each(f"%x# = tensor.extract %merged#[%last_row, {i}] : SCRATCH", lines)}
          {each(f"%t# = tensor.insert %x# into %s#[{self._place}] : WHOLE", lines)}
          scf.yield {each("%t#")} : {each("WHOLE")}
        }}"""

    def _merges(self) -> str:
        each, lines, scratch = self._each, "\n", self._each("SCRATCH")
        compared = f"({each('ELEMENT, ELEMENT')}) -> i1"
        return f"""{each("%merged#")} = scf.for %round = %c0 to %rounds step %c1
            iter_args({each("%r# = %filled#")}) -> ({scratch}) {{
          %from = arith.andi %round, %c1 : index
          %to = arith.xori %from, %c1 : index
          %run = arith.shli %c1, %round : index
          %pair = arith.addi %run, %run : index
          {each("%paired#")} = scf.for %start = %c0 to %length step %pair
              iter_args({each("%p# = %r#")}) -> ({scratch}) {{
            %after_run = arith.addi %start, %run : index
            %after_pair = arith.addi %start, %pair : index
            %after_most = arith.addi %start, %most : index
            %middle = arith.minui %after_run, %length : index
            %end = arith.minui %after_pair, %length : index
            %stop = arith.minui %after_most, %end : index
            %ended:2, {each("%done#")} = scf.for %k = %start to %stop step %c1
                iter_args(%left = %start, %right = %middle, {each("%s# = %p#")}) -> (index, index, {scratch}) {{
              %right_or_last = arith.minui %right, %last : index
              %left_or_last = arith.minui %left, %last : index
              {each("%a# = tensor.extract %s#[%from, %left_or_last] : SCRATCH", lines)}
              {each("%b# = tensor.extract %s#[%from, %right_or_last] : SCRATCH", lines)}
              %may_stay = "{_COMPARISON}"({each("%a#, %b#")}) : {compared}
              %may_pass = "{_COMPARISON}"({each("%b#, %a#")}) : {compared}
              // Equals stay in order, whether the comparison is strict or not.
              %passes = arith.cmpi ugt, %may_pass, %may_stay : i1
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
