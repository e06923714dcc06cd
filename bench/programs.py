"""Matrix products, and a convolution and an attention block in the ops that torch-mlir exports them as."""


def linalg_product(size: int, element: str) -> str:
    matrix = f"memref<{size}x{size}x{element}>"
    return f"""\
func.func @main(%a: {matrix}, %b: {matrix}, %c: {matrix}) {{
  %zero = arith.constant 0.0 : {element}
  linalg.fill ins(%zero : {element}) outs(%c : {matrix})
  linalg.matmul ins(%a, %b : {matrix}, {matrix}) outs(%c : {matrix})
  return
}}
"""


def tensor_product(rows: object, depth: object, columns: object) -> str:
    """Each extent is a number or `?`."""
    a, b, c = (f"tensor<{m}x{n}xf32>" for m, n in ((rows, depth), (depth, columns), (rows, columns)))
    return f"""\
func.func @main(%a: {a}, %b: {b}, %c: {c}) -> {c} {{
  %r = linalg.matmul ins(%a, %b : {a}, {b}) outs(%c : {c}) -> {c}
  return %r : {c}
}}
"""


def affine_product(size: int, element: str) -> str:
    matrix = f"memref<{size}x{size}x{element}>"
    return f"""\
func.func @main(%a: {matrix}, %b: {matrix}, %c: {matrix}) {{
  %zero = arith.constant 0.0 : {element}
  affine.for %i = 0 to {size} {{
    affine.for %j = 0 to {size} {{
      %total = affine.for %k = 0 to {size} iter_args(%sum = %zero) -> {element} {{
        %x = affine.load %a[%i, %k] : {matrix}
        %y = affine.load %b[%k, %j] : {matrix}
        %product = arith.mulf %x, %y : {element}
        %next = arith.addf %sum, %product : {element}
        affine.yield %next : {element}
      }}
      affine.store %total, %c[%i, %j] : {matrix}
    }}
  }}
  return
}}
"""


def convolution(channels: int, side: int) -> str:
    image, weights = f"tensor<1x{channels}x{side}x{side}xf32>", f"tensor<{channels}x{channels}x3x3xf32>"
    padded, bias = f"tensor<1x{channels}x{side + 2}x{side + 2}xf32>", f"tensor<{channels}xf32>"
    return f"""\
func.func @main(%image: {image}, %weights: {weights}, %bias: {bias}) -> {image} {{
  %zero = arith.constant 0.0 : f32
  %padded = tensor.pad %image low[0, 0, 1, 1] high[0, 0, 1, 1] {{
  ^bb0(%n: index, %c: index, %h: index, %w: index):
    tensor.yield %zero : f32
  }} : {image} to {padded}
  %empty = tensor.empty() : {image}
  %start = linalg.broadcast ins(%bias : {bias}) outs(%empty : {image}) dimensions = [0, 2, 3]
  %result = linalg.conv_2d_nchw_fchw {{dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>}}
      ins(%padded, %weights : {padded}, {weights}) outs(%start : {image}) -> {image}
  return %result : {image}
}}
"""


def attention(heads: int, length: int, width: int) -> str:
    def tensor(*shape: int, element: str = "f32") -> str:
        return f"tensor<{'x'.join(map(str, shape))}x{element}>"

    given, flat = tensor(1, heads, length, width), tensor(heads, length, width)
    turned, flat_turned = tensor(1, heads, width, length), tensor(heads, width, length)
    scores, flat_scores = tensor(1, heads, length, length), tensor(heads, length, length)
    rows, places, column = (
        tensor(1, heads, length),
        tensor(1, heads, length, element="i64"),
        tensor(1, heads, length, 1),
    )
    parallel, reduced = (
        '["parallel", "parallel", "parallel", "parallel"]',
        '["parallel", "parallel", "parallel", "reduction"]',
    )
    return f"""\
#each = affine_map<(b, h, i, j) -> (b, h, i, j)>
#row = affine_map<(b, h, i, j) -> (b, h, i)>
#kept = affine_map<(b, h, i, j) -> (b, h, i, 0)>
func.func @main(%q: {given}, %k: {given}, %v: {given}) -> {given} {{
  %zero = arith.constant 0.0 : f32
  %lowest = arith.constant 0xFF800000 : f32
  %root = arith.constant {float(width) ** 0.5} : f32
  %first = arith.constant 0 : i64
  %0 = tensor.empty() : {turned}
  %kt = linalg.transpose ins(%k : {given}) outs(%0 : {turned}) permutation = [0, 1, 3, 2]
  %q3 = tensor.collapse_shape %q [[0, 1], [2], [3]] : {given} into {flat}
  %k3 = tensor.collapse_shape %kt [[0, 1], [2], [3]] : {turned} into {flat_turned}
  %1 = tensor.empty() : {flat_scores}
  %2 = linalg.fill ins(%zero : f32) outs(%1 : {flat_scores}) -> {flat_scores}
  %3 = linalg.batch_matmul ins(%q3, %k3 : {flat}, {flat_turned}) outs(%2 : {flat_scores}) -> {flat_scores}
  %products = tensor.expand_shape %3 [[0, 1], [2], [3]] output_shape [1, {heads}, {length}, {length}]
      : {flat_scores} into {scores}
  %4 = tensor.empty() : {scores}
  %scaled = linalg.generic {{indexing_maps = [#each, #each], iterator_types = {parallel}}}
      ins(%products : {scores}) outs(%4 : {scores}) {{
  ^bb0(%in: f32, %out: f32):
    %x = arith.divf %in, %root : f32
    linalg.yield %x : f32
  }} -> {scores}
  %5 = tensor.empty() : {places}
  %6 = linalg.fill ins(%first : i64) outs(%5 : {places}) -> {places}
  %7 = tensor.empty() : {rows}
  %8 = linalg.fill ins(%lowest : f32) outs(%7 : {rows}) -> {rows}
  %largest:2 = linalg.generic {{indexing_maps = [#each, #row, #row], iterator_types = {reduced}}}
      ins(%scaled : {scores}) outs(%8, %6 : {rows}, {places}) {{
  ^bb0(%in: f32, %best: f32, %place: i64):
    %j = linalg.index 3 : index
    %here = arith.index_cast %j : index to i64
    %x = arith.maximumf %in, %best : f32
    %is_better = arith.cmpf ogt, %in, %best : f32
    %y = arith.select %is_better, %here, %place : i64
    linalg.yield %x, %y : f32, i64
  }} -> ({rows}, {places})
  %top = tensor.expand_shape %largest#0 [[0], [1], [2, 3]] output_shape [1, {heads}, {length}, 1] : {rows} into {column}
  %lowered = linalg.generic {{indexing_maps = [#each, #kept, #each], iterator_types = {parallel}}}
      ins(%scaled, %top : {scores}, {column}) outs(%4 : {scores}) {{
  ^bb0(%in: f32, %most: f32, %out: f32):
    %x = arith.subf %in, %most : f32
    linalg.yield %x : f32
  }} -> {scores}
  %raised = linalg.generic {{indexing_maps = [#each, #each], iterator_types = {parallel}}}
      ins(%lowered : {scores}) outs(%4 : {scores}) {{
  ^bb0(%in: f32, %out: f32):
    %x = math.exp %in : f32
    linalg.yield %x : f32
  }} -> {scores}
  %9 = tensor.empty() : {column}
  %10 = linalg.fill ins(%zero : f32) outs(%9 : {column}) -> {column}
  %sums = linalg.generic {{indexing_maps = [#each, #kept], iterator_types = {reduced}}}
      ins(%raised : {scores}) outs(%10 : {column}) {{
  ^bb0(%in: f32, %out: f32):
    %x = arith.addf %in, %out : f32
    linalg.yield %x : f32
  }} -> {column}
  %weights = linalg.generic {{indexing_maps = [#each, #kept, #each], iterator_types = {parallel}}}
      ins(%raised, %sums : {scores}, {column}) outs(%4 : {scores}) {{
  ^bb0(%in: f32, %sum: f32, %out: f32):
    %x = arith.divf %in, %sum : f32
    linalg.yield %x : f32
  }} -> {scores}
  %w3 = tensor.collapse_shape %weights [[0, 1], [2], [3]] : {scores} into {flat_scores}
  %v3 = tensor.collapse_shape %v [[0, 1], [2], [3]] : {given} into {flat}
  %11 = tensor.empty() : {flat}
  %12 = linalg.fill ins(%zero : f32) outs(%11 : {flat}) -> {flat}
  %13 = linalg.batch_matmul ins(%w3, %v3 : {flat_scores}, {flat}) outs(%12 : {flat}) -> {flat}
  %result = tensor.expand_shape %13 [[0, 1], [2], [3]] output_shape [1, {heads}, {length}, {width}]
      : {flat} into {given}
  return %result : {given}
}}
"""
