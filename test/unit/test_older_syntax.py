import pytest
from support import error, hclopt, run

from hclopt.ir.context import open_context
from hclopt.native.bindings import ir
from hclopt.reader import Source, read

PRELUDE = """(%x: f32, %n: i32, %i: index, %b: i1, %v: vector<4xf32>, %w: vector<2x2xf32>, %t: tensor<4xf32>,
  %d: tensor<?xf32>, %g: tensor<2x2xf32>, %m: memref<4xf32>, %s: !llvm.struct<(i32, f32)>)"""
T, G, M, V = "tensor<4xf32>", "tensor<2x2xf32>", "memref<4xf32>", "vector<4xf32>"
ADD = "{ ^bb0(%p: f32, %q: f32): %r = arith.addf %p, %q : f32 scf.reduce.return %r : f32 }"
ONE = "tensor<1xf32>"
ZERO = f'"tosa.const"() {{values = dense<0.0> : {ONE}}} : () -> {ONE}'

PAIRS = [
    (
        "%0 = divi_signed %n, %n : i32 %1 = sexti %0 : i32 to i64",
        "%0 = arith.divsi %n, %n : i32 %1 = arith.extsi %0 : i32 to i64",
    ),
    ('%0 = "std.addi"(%n, %n) : (i32, i32) -> i32', "%0 = arith.addi %n, %n : i32"),
    ('%0 = cmpf "olt", %x, %x : f32 assert %0, "no"', '%0 = arith.cmpf olt, %x, %x : f32 cf.assert %0, "no"'),
    (f"%0 = memref.tensor_load %m : {M}", f"%0 = bufferization.to_tensor %m : {M} to {T}"),
    (f"%0 = bufferization.to_tensor %m restrict : {M}", f"%0 = bufferization.to_tensor %m restrict : {M} to {T}"),
    (f"%0 = memref.buffer_cast %t : {M}", f"%0 = bufferization.to_buffer %t : {T} to {M}"),
    (f"%0 = bufferization.to_memref %t : {T} to {M}", f"%0 = bufferization.to_buffer %t : {T} to {M}"),
    (
        f"memref.tensor_store %t, %m : {M}",
        f"bufferization.materialize_in_destination %t in writable %m : ({T}, {M}) -> ()",
    ),
    (
        f"%0 = linalg.pad_tensor %t low[1] high[0] {{ ^bb0(%k: index): linalg.yield %x : f32 }} : {T} to tensor<5xf32>",
        f"%0 = tensor.pad %t low[1] high[0] {{ ^bb0(%k: index): tensor.yield %x : f32 }} : {T} to tensor<5xf32>",
    ),
    (f"linalg.copy(%m, %m) : {M}, {M}", f"memref.copy %m, %m : {M} to {M}"),
    (f"%0 = linalg.fill(%x, %t) : f32, {T} -> {T}", f"%0 = linalg.fill ins(%x : f32) outs(%t : {T}) -> {T}"),
    ('%0 = "gpu.thread_id"() {dimension = "y"} : () -> index', "%0 = gpu.thread_id y"),
    (f"%0 = splat %x : {V} %1 = splat %x : {T}", f"%0 = vector.broadcast %x : f32 to {V} %1 = tensor.splat %x : {T}"),
    (f'%0 = vector.reduction "add", %v : {V} into f32', f"%0 = vector.reduction <add>, %v : {V} into f32"),
    (f"%0 = vector.reduction <maxf>, %v : {V} into f32", f"%0 = vector.reduction <maxnumf>, %v : {V} into f32"),
    (
        f"%0 = memref.cast %m : {M} to memref<4xf32, offset: ?, strides: [?]>",
        f"%0 = memref.cast %m : {M} to memref<4xf32, strided<[?], offset: ?>>",
    ),
    ("%0 = linalg.init_tensor [%i, 4] : tensor<?x4xf32>", "%0 = tensor.empty(%i) : tensor<?x4xf32>"),
    ("%0 = math.abs %x : f32 %1 = arith.maxf %0, %x : f32", "%0 = math.absf %x : f32 %1 = arith.maximumf %0, %x : f32"),
    ("%0 = spv.IAdd %n, %n : i32", "%0 = spirv.IAdd %n, %n : i32"),
    (
        "%0 = llvm.extractvalue %s[1 : index] : !llvm.struct<(i32, f32)>",
        "%0 = llvm.extractvalue %s[1] : !llvm.struct<(i32, f32)>",
    ),
    ("scf.foreach_thread (%k) in (%i) { scf.foreach_thread.perform_concurrently {} }", "scf.forall (%k) in (%i) {}"),
    (
        '%0 = tensor.empty() : tensor<2x2xf32, #sparse_tensor.encoding<{dimLevelType = ["compressed-nu", "singleton"], '
        "dimOrdering = affine_map<(i, j) -> (j, i)>, pointerBitWidth = 32}>>",
        "%0 = tensor.empty() : tensor<2x2xf32, #sparse_tensor.encoding<{"
        "map = (i, j) -> (j : compressed(nonunique), i : singleton), posWidth = 32}>>",
    ),
    ("%0 = vector.extract %w[1] : vector<2x2xf32>", "%0 = vector.extract %w[1] : vector<2xf32> from vector<2x2xf32>"),
    (
        f"%0 = vector.insertelement %x, %v[%n : i32] : {V}",
        f"%k = arith.index_cast %n : i32 to index %0 = vector.insert %x, %v[%k] : f32 into {V}",
    ),
    (
        "%0 = tensor.expand_shape %d [[0, 1]] : tensor<?xf32> into tensor<?x2xf32>",
        "%c0 = arith.constant 0 : index %all = tensor.dim %d, %c0 : tensor<?xf32> %c2 = arith.constant 2 : index "
        "%k = arith.divui %all, %c2 : index "
        "%0 = tensor.expand_shape %d [[0, 1]] output_shape [%k, 2] : tensor<?xf32> into tensor<?x2xf32>",
    ),
    (
        "%p = llvm.mlir.null : !llvm.ptr<struct<(ptr<i8>, f32)>, 1> "
        "%q = llvm.getelementptr %p[0, 1] : (!llvm.ptr<struct<(ptr<i8>, f32)>, 1>) -> !llvm.ptr<f32, 1> "
        "%0 = llvm.load %q : !llvm.ptr<f32, 1> llvm.store %0, %q : !llvm.ptr<f32, 1>",
        "%p = llvm.mlir.zero : !llvm.ptr<1> "
        "%q = llvm.getelementptr %p[0, 1] : (!llvm.ptr<1>) -> !llvm.ptr<1>, !llvm.struct<(ptr, f32)> "
        "%0 = llvm.load %q : !llvm.ptr<1> -> f32 llvm.store %0, %q : f32, !llvm.ptr<1>",
    ),
    (
        "llvm.call @log(%n, %x) : (i32, f32) -> ()",
        "llvm.call @log(%n, %x) vararg(!llvm.func<void (i32, ...)>) : (i32, f32) -> ()",
    ),
    (
        f"%0:2 = scf.parallel (%k) = (%i) to (%i) step (%i) init (%x, %x) -> (f32, f32) {{ scf.reduce(%x) : f32 {ADD} "
        f"%y = arith.negf %x : f32 scf.reduce(%y) : f32 {ADD} scf.yield }}",
        "%0:2 = scf.parallel (%k) = (%i) to (%i) step (%i) init (%x, %x) -> (f32, f32) { "
        f"%y = arith.negf %x : f32 scf.reduce(%x, %y : f32, f32) {ADD}, {ADD} }}",
    ),
    (
        '%0 = "affine.for"(%i, %x) ({ ^bb0(%k: index, %y: f32): "affine.yield"(%y) : (f32) -> () }) {step = 2 : i32, '
        "lower_bound = affine_map<() -> (0)>, upper_bound = affine_map<()[s] -> (s)>} : (index, f32) -> f32",
        "%0 = affine.for %k = 0 to %i step 2 iter_args(%y = %x) -> f32 { affine.yield %y : f32 }",
    ),
    (
        '%0 = "memref.alloc"(%i) {odsOperandSegmentSizes = array<i32: 1, 0>} : (index) -> memref<?xf32>',
        "%0 = memref.alloc(%i) : memref<?xf32>",
    ),
    ('gpu.printf "%d" %n : i32', 'gpu.printf "%d", %n : i32'),
    (
        f"%0 = tensor.pack %t inner_dims_pos = [0] inner_tiles = [2] into %g : {T} -> {G}",
        f"%0 = linalg.pack %t inner_dims_pos = [0] inner_tiles = [2] into %g : {T} -> {G}",
    ),
    (
        f"%0 = linalg.elemwise_unary {{fun = #linalg.unary_fn<log>}} ins(%t : {T}) outs(%t : {T}) -> {T}",
        f"%0 = linalg.elementwise kind=#linalg.elementwise_kind<log> ins(%t : {T}) outs(%t : {T}) -> {T}",
    ),
    (
        f"%0 = linalg.matmul_transpose_b ins(%g, %g : {G}, {G}) outs(%g : {G}) -> {G}",
        "%0 = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, "
        f"affine_map<(m, n, k) -> (m, n)>] ins(%g, %g : {G}, {G}) outs(%g : {G}) -> {G}",
    ),
    (
        f"%0 = linalg.map ins(%t : {T}) outs(%t : {T}) (%p: f32) {{ linalg.yield %x : f32 }}",
        f"%0 = linalg.map ins(%t : {T}) outs(%t : {T}) (%p: f32, %q: f32) {{ linalg.yield %x : f32 }}",
    ),
    (
        f"%0 = vector.flat_transpose %v {{rows = 2 : i32, columns = 2 : i32}} : {V} -> {V}",
        f"%0 = llvm.intr.matrix.transpose %v {{rows = 2 : i32, columns = 2 : i32}} : {V} into {V}",
    ),
    (
        f"%0 = tosa.reshape %t {{new_shape = array<i64: 2, 2>}} : ({T}) -> {G}",
        "%k = tosa.const_shape {values = dense<2> : tensor<2xindex>} : () -> !tosa.shape<2> "
        f"%0 = tosa.reshape %t, %k : ({T}, !tosa.shape<2>) -> {G}",
    ),
    (
        f'%0 = "tosa.clamp"(%t) {{min_fp = 0.0 : f32, max_fp = 6.0 : f32, min_int = 0, max_int = 6}} : ({T}) -> {T}',
        f"%0 = tosa.clamp %t {{min_val = 0.0 : f32, max_val = 6.0 : f32}} : ({T}) -> {T}",
    ),
    (
        f'%0 = "tosa.negate"(%t) : ({T}) -> {T}',
        f"%p = {ZERO} %q = {ZERO} %0 = tosa.negate %t, %p, %q : ({T}, {ONE}, {ONE}) -> {T}",
    ),
]


def program(body, keyword="func.func"):
    return f"llvm.func @log(i32, ...)\n{keyword} @f{PRELUDE} {{\n{body}\nreturn\n}}"


def read_back(text):
    notes = []
    with open_context(notes.append):
        return str(read(Source("old.mlir", text.encode()), notes.append)), [note.message for note in notes]


@pytest.mark.parametrize(("old", "new"), PAIRS, ids=[old[:40] for old, _ in PAIRS])
def test_old_syntax_reads_as_the_new(old, new):
    with open_context(print):
        expected = str(ir.Module.parse(program(new)))
    printed, notes = read_back(program(old))
    assert printed == expected and len(notes) == 1
    # The rules must leave the new syntax alone where a file mixes the two.
    assert read_back(program(new, "func")) == (expected, ["upgraded older syntax: func"])


def test_aliases_and_data_layouts():
    old = "!t = type i32\nmodule attributes {dlti.dl_spec = #dlti.dl_spec<"
    old += "#dlti.dl_entry<!t, dense<32> : vector<2xi32>>>} {}"
    assert "i32 = dense<32> : vector<2xi64>" in read_back(old)[0]


def test_an_old_program_runs():
    text = """builtin.func private @twice(%x: i32) -> i32 { %y = addi %x, %x : i32  return %y : i32 }
    func @main(%m: memref<2xi32>) -> memref<2xi32> {
      affine.for %i = 0 to 2 {
        %x = load %m[%i] : memref<2xi32>
        %y = call @twice(%x) : (i32) -> i32
        store %y, %m[%i] : memref<2xi32>
      }
      br ^done
    ^done:
      return %m : memref<2xi32>
    }"""
    assert run(text, [3, -4]) == [[6, -8]]


def test_modern_input_is_not_translated():
    text = '// hcl.print, std.addi\nfunc.func @f() attributes {note = "hcl.get_bit(", stage_name = "kept"} { return }'
    done = hclopt(text)
    assert done.stderr == "" and 'stage_name = "kept"' in done.stdout


def test_an_error_after_an_upgrade_is_at_the_users_column():
    assert error("func @f(%x: i32) { %0 = addi %x, %y : i32 return }").startswith(
        "<stdin>:1:34: error: use of undeclared"
    )


def test_former_pass_names():
    assert hclopt("", "-convert-scf-to-std", "-affine-loop-unroll=unroll-full", "--print-pipeline").stdout == (
        hclopt("", "-convert-scf-to-cf", "-affine-loop-unroll=unroll-factor=-1", "--print-pipeline").stdout
    )
    assert "replaced by buffer-deallocation-pipeline" in error("", "--pass-pipeline=func.func(buffer-deallocation)")
    assert "'create-deallocs' was removed" in error("", "-one-shot-bufferize=create-deallocs=0")
