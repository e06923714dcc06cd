// Fixed-point numbers: a !fix.q<F> is a 32-bit integer that counts units of 2^-F, and wraps.

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/PatternBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Fix_Dialect : Dialect {
  let name = "fix";
  let useDefaultTypePrinterParser = 1;
}

def Fix_Q : TypeDef<Fix_Dialect, "Q"> {
  let mnemonic = "q";
  let summary = "fixed-point number";
  let parameters = (ins "unsigned":$fraction);
  let assemblyFormat = "`<` $fraction `>`";
}

class Fix_Op<string name, list<Trait> traits = []> : Op<Fix_Dialect, name, !listconcat([Pure], traits)>;

def Fix_FromIntOp : Fix_Op<"from_int"> {
  let arguments = (ins I32:$input);
  let results = (outs Fix_Q:$result);
  let assemblyFormat = "$input attr-dict `:` qualified(type($result))";
}

def Fix_ToRealOp : Fix_Op<"to_real"> {
  let arguments = (ins Fix_Q:$input);
  let results = (outs F64:$result);
  let assemblyFormat = "$input attr-dict `:` qualified(type($input))";
}

class Fix_UnaryOp<string name> : Fix_Op<name, [SameOperandsAndResultType]> {
  let arguments = (ins Fix_Q:$input);
  let results = (outs Fix_Q:$result);
  let assemblyFormat = "$input attr-dict `:` qualified(type($result))";
}

class Fix_BinaryOp<string name, string sign> : Fix_Op<name, [SameOperandsAndResultType]> {
  let arguments = (ins Fix_Q:$lhs, Fix_Q:$rhs);
  let results = (outs Fix_Q:$result);
  let assemblyFormat = "$lhs `" # sign # "` $rhs attr-dict `:` qualified(type($result))";
}

def Fix_NegOp : Fix_UnaryOp<"neg">;
def Fix_HalfOp : Fix_UnaryOp<"half">;        // Rounds down.
def Fix_AddOp : Fix_BinaryOp<"add", "+">;
def Fix_MulOp : Fix_BinaryOp<"mul", "*">;    // Rounds down.

// Patterns join -canonicalize.
def : Pat<(Fix_NegOp (Fix_NegOp $x)), (replaceWithValue $x)>;
