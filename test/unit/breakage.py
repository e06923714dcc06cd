"""Random valid programs, the ways in which front ends break them, and the two ways in which MLIR prints the result."""

import itertools

from hclopt.ir import ops
from hclopt.ir.builder import CAST, Builder
from hclopt.native.bindings import ir

M, T = "memref<8xi32>", "tensor<8xi32>"


class Program:
    """With `carried` off, the same random choices give the same program with its tensors treated as variables."""

    def __init__(self, random, carried=True):
        self.random, self.carried = random, carried
        self.lines, self.numbers, self.recipes = [], itertools.count(), []
        self.tensors = ["%t0", "%t1"]
        self.block(2, ["%c0", "%c1", "%c3"], 5)
        self.text = f"""
        func.func private @helper(%x: i32, %m: {M}) attributes {{itypes = "ss"}} {{
          affine.for %i = 0 to 8 {{
            %old = affine.load %m[%i] {{from = "shared"}} : {M}
            %new = arith.addi %old, %x : i32
            affine.store %new, %m[%i] {{to = "shared"}} : {M}
          }}
          return
        }}
        func.func @main(%a: {M}, %n: i32, %k: i32) -> ({M}, {M}, {T}, {T}) {{
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %c3 = arith.constant 3 : index
          %seven = arith.constant 7 : i32
          %out = memref.alloc() {{name = "out"}} : {M}
          %shared = memref.alloc() {{name = "shared"}} : {M}
          memref.copy %a, %out : {M} to {M}
          memref.copy %a, %shared : {M} to {M}
          %t0 = tensor.splat %n : {T}
          %t1 = tensor.splat %k : {T}
          {chr(10).join(self.lines)}
          call @helper(%k, %shared) : (i32, {M}) -> ()
          %result = memref.alloc() : {M}
          memref.copy %shared, %result : {M} to {M}
          return %out, %result, {self.tensors[0]}, {self.tensors[1]} : {M}, {M}, {T}, {T}
        }}"""

    def fresh(self):
        return f"%v{next(self.numbers)}"

    def emit(self, operation):
        name = self.fresh()
        self.lines.append(f"{name} = {operation}")
        return name

    def recipe(self, indices, depth=2):
        """An expression tree, which can be emitted more than once."""
        choose = self.random.choice
        if not depth:
            return choose([("%n",), ("%k",), ("load", choose(["%a", "%a", "%out"]), choose(indices))])
        return (
            choose(["addi", "muli", "xori", "subi", "addi", "divui"]),
            *(self.recipe(indices, depth - 1) for _ in "ab"),
        )

    def value(self, recipe, mark=""):
        kind, *parts = recipe
        if kind == "load":
            return self.emit(f"memref.load {parts[0]}[{parts[1]}] : {M}")
        if not parts:
            return kind
        left, right = map(self.value, parts)
        if kind == "divui":
            right = self.emit(f"arith.ori {right}, %seven : i32")
        return self.emit(f"arith.{kind} {left}, {right} {mark} : i32")

    def expression(self, indices):
        if self.random.random() < 0.5:
            return self.value(self.recipe(indices))
        if not self.recipes or self.random.random() < 0.2:
            self.recipes.append(self.recipe(["%c0", "%c1", "%c3"]))
        number = self.random.randrange(len(self.recipes))
        return self.value(self.recipes[number], f"{{recipe = {number}}}")

    def block(self, depth, indices, length):
        for _ in range(length):
            kind = self.random.choice(
                ["store", "update", "gather", *["for", "if", "while"][: 3 * depth], *["if"] * depth]
            )
            if kind in ("store", "gather"):
                value, at = self.expression(indices), self.random.choice(indices)
                if kind == "gather":
                    small = self.emit(f"arith.andi {value}, %seven : i32")
                    at = self.emit(f"arith.index_cast {small} : i32 to index")
                read = self.emit(f"tensor.extract {self.random.choice(self.tensors)}[{at}] : {T}")
                total = self.emit(f"arith.addi {value}, {read} : i32")
                self.lines.append(f"memref.store {total}, %out[{at}] : {M}")
            elif kind == "update" and depth < 2:
                self.update(indices)
            elif kind != "update":
                self.region(kind, depth - 1, indices)

    def update(self, indices):
        which, choose = self.random.randrange(2), self.random.choice
        read = self.emit(f"tensor.extract {choose(self.tensors)}[{choose(indices)}] : {T}")
        total = self.emit(f"arith.addi {read}, {self.expression(indices)} : i32")
        new = self.emit(f"tensor.insert {total} into {self.tensors[which]}[{choose(indices)}] : {T}")
        if self.carried:
            self.tensors[which] = new

    def region(self, kind, depth, indices):
        result, index, before = self.fresh(), self.fresh(), list(self.tensors)
        inner, after = [self.fresh(), self.fresh()], [self.fresh(), self.fresh()]
        dialect, end = self.random.choice(["affine", "scf"]), self.random.randint(0, 4)
        two = f"{T}, {T}"

        def only_carried(text):
            return text if self.carried else ""

        def body(start, ending, indices=indices, extra=()):
            self.tensors = list(start if self.carried else before)
            self.block(depth, indices, self.random.randint(1, 3))
            values = [*(name for name, _ in extra), *self.tensors * self.carried]
            types = [*(type_ for _, type_ in extra), *[T, T] * self.carried]
            self.lines.append(f"{ending} {', '.join(values)} {':' * bool(values)} {', '.join(types)} }}")

        pairs = f"{inner[0]} = {before[0]}, {inner[1]} = {before[1]}"
        if kind == "for":
            bounds = f"0 to {end}" if dialect == "affine" else "%c0 to %c3 step %c1"
            carried = only_carried(f"iter_args({pairs}) -> ({two})")
            self.lines.append(f"{only_carried(result + ':2 =')} {dialect}.for {index} = {bounds} {carried} {{")
            body(inner, f"{dialect}.yield", [*indices, index])
            self.lines.append('{loop_name = "kept"}')
        elif kind == "if":
            head = f"affine.if affine_set<(i) : (i - {end % 2} >= 0)>(%c0)"
            if dialect == "scf":
                head = "scf.if " + self.emit(f"arith.cmpi slt, {self.expression(indices)}, %k : i32")
            self.lines.append(f"{only_carried(result + ':2 =')} {head} {only_carried(f'-> ({two})')} {{")
            body(before, f"{dialect}.yield")
            self.lines.append("else {")
            body(before, f"{dialect}.yield")
        else:
            types, count, going, following = (
                "index" + only_carried(f", {two}"),
                self.fresh(),
                self.fresh(),
                self.fresh(),
            )
            self.lines.append(f"""{result}:{1 + 2 * self.carried} = scf.while
              ({index} = %c0{only_carried(", " + pairs)})
              : ({types}) -> ({types}) {{
              {going} = arith.cmpi ult, {index}, %c3 : index
              scf.condition({going}) {index}{only_carried(f", {inner[0]}, {inner[1]}")} : {types}
            }} do {{ ^body({count}: index{only_carried(f", {after[0]}: {T}, {after[1]}: {T}")}):
              {following} = arith.addi {count}, %c1 : index""")
            body(after, "scf.yield", [*indices, count], [(following, "index")])
        first = int(kind == "while")
        self.tensors = [f"{result}#{first}", f"{result}#{first + 1}"] if self.carried else before


def computation(value):
    """The ops of an expression."""
    op = ops.defining_op(value)
    if op is None or not op.name.startswith(("arith.", "memref.load")):
        return []
    return [op, *(inner for operand in op.operands for inner in computation(operand))]


def is_delicate(computing):
    """Whether these ops divide, or read the buffer that the program writes, so that where they stand matters."""
    return any(
        op.name == "arith.divui" or (op.name == "memref.load" and ops.defining_op(op.operands[0])) for op in computing
    )


# Each of these breaks the module in place. It returns whether the break has only one meaning, or None if it cannot.


def uncarried_tensor(root, random):
    returned, broke = ops.walk(root, ["func.return"])[-1], None
    for number in random.choice([[2], [3], [2, 3]]):
        if updates := [op for op in ops.walk(root, ["tensor.insert"]) if op.operands[1] == returned.operands[number]]:
            returned.operands[number], broke = updates[-1].result, True
    return broke


def value_from_another_branch(root, random):
    marked = [op for op in ops.walk(root) if "recipe" in op.attributes]
    pairs = [
        (first, second)
        for first, second in itertools.combinations(marked, 2)
        if first.attributes["recipe"] == second.attributes["recipe"]
        and first.parent.operation.name.endswith(".if")
        and first.block not in [op.block for op in (second, *ops.ancestors(second)) if op.parent is not None]
    ]
    if not pairs:
        return None
    first, second = random.choice(pairs)
    ops.replace(second, [first.result])
    return not is_delicate(computation(first.result))


def _movable(root):
    candidates = ops.walk(root, ["arith.addi", "arith.muli", "arith.xori", "arith.divui", "memref.load"])
    return [op for op in candidates if ops.is_used(op.result) and ops.uses(op.result)[0][0].block == op.block]


def use_before_definition(root, random):
    op = random.choice(_movable(root))
    siblings = ops.ops_in(op.block)[:-1]
    user = ops.uses(op.result)[0][0]
    if user not in siblings:
        return None
    op.move_after(random.choice(siblings[siblings.index(user) :][:4]))
    return not is_delicate([op])


def definition_sunk_into_loop(root, random):
    choices = [
        (op, loop)
        for op in _movable(root)
        for loop in ops.ops_in(op.block)
        if loop.name in ("affine.for", "scf.for") and op.is_before_in_block(loop)
    ]
    if not choices:
        return None
    op, loop = random.choice(choices)
    op.move_before(ops.body(loop).operations[0])
    return not is_delicate([op])


def value_of_the_caller(root, random):
    helper, call = ops.children(root)[0], ops.walk(root, ["func.call"])[0]
    kept, lost = random.choice([(0, 1), (1, 0)])
    ops.body(helper).arguments[lost].replace_all_uses_with(call.operands[lost])
    ops.body(helper).erase_argument(lost)
    ops.set_function_type(helper, [call.operands[kept].type], [])
    Builder.before(call).op("func.call", [call.operands[kept]], **ops.attributes(call))
    if lost == 1 and random.random() < 0.5:
        ops.defining_op(call.operands[lost]).move_after(call)
    call.erase()
    return True


def unsigned_type(root, random):
    random.choice([op for op in _movable(root) if str(op.result.type) == "i32"]).result.set_type(
        ir.IntegerType.get_unsigned(32)
    )
    return not any(str(op.operands[0].type) == "ui32" for op in ops.walk(root, ["arith.cmpi"]))


def partition_on_one_side(root, random):
    banked = ir.Type.parse("memref<8xi32, affine_map<(i) -> (i mod 2, i floordiv 2)>>")
    if random.random() < 0.5:
        ops.walk(root, ["func.call"])[0].operands[1].set_type(banked)
    else:
        helper = ops.children(root)[0]
        ops.body(helper).arguments[1].set_type(banked)
        ops.set_function_type(helper, ops.body(helper).arguments.types, [])
    return True


def placeholder_cast(root, random):
    for op in (casts := ops.walk(root, ["arith.index_cast"])):
        ops.replace(op, [Builder.before(op).value(CAST, [op.operands[0]], op.result.type)])
    return True if casts else None


def affine_access(root, random):
    identity = ir.AffineMapAttr.get(ir.AffineMap.get_identity(1))
    for op in ops.walk(root, ["memref.load", "memref.store"]):
        twin = Builder.before(op).op(
            op.name.replace("memref", "affine"), list(op.operands), op.results.types, map=identity
        )
        ops.replace(op, list(twin.results))
    return True


BREAKAGES = [
    uncarried_tensor,
    value_from_another_branch,
    use_before_definition,
    definition_sunk_into_loop,
    value_of_the_caller,
    unsigned_type,
    partition_on_one_side,
    placeholder_cast,
    affine_access,
]


def print_today(root):
    return root.get_asm(print_generic_op_form=True, assume_verified=True)


def print_with_reused_names(root):
    """As MLIR printed before it made names unique: sibling regions, and so functions, count from the same number."""
    names = {}

    def number(op, results, arguments):
        for block in ops.blocks(op):
            own_results, own_arguments = results, arguments
            for argument in block.arguments:
                names[argument], own_arguments = f"%arg{own_arguments}", own_arguments + 1
            for child in (child for child in ops.ops_in(block) if len(child.results)):
                for n, result in enumerate(child.results):
                    names[result] = f"%{own_results}" + (f"#{n}" if len(child.results) > 1 else "")
                own_results += 1
            for child in ops.ops_in(block):
                number(child, own_results, own_arguments)

    def block_text(block):
        header = ", ".join(f"{names[argument]}: {argument.type}" for argument in block.arguments)
        return (f"^bb0({header}):\n" if header else "") + "".join(map(text, ops.ops_in(block)))

    def text(op):
        results = f"{names[op.results[0]].partition('#')[0]}:{len(op.results)} = " if len(op.results) else ""
        regions = ", ".join("{\n" + "".join(map(block_text, region.blocks)) + "}" for region in op.regions)
        attributes = ", ".join(f"{name} = {value}" for name, value in ops.attributes(op).items())
        signature = ir.FunctionType.get([value.type for value in op.operands], op.results.types)
        operands = ", ".join(names[value] for value in op.operands)
        return f'{results}"{op.name}"({operands}) {regions and f"({regions})"} {{{attributes}}} : {signature}\n'

    number(root, 0, 0)
    return "// Verification failed, printing generic form\n" + text(root)
