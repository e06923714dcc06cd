// Two dialects with every kind of C++ hook, of which gaps.cpp defines a few.

include "mlir/Dialect/Arith/IR/ArithOps.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/PatternBase.td"
include "mlir/Interfaces/FunctionInterfaces.td"
include "mlir/Interfaces/LoopLikeInterface.td"

def Gap_Dialect : Dialect {
  let name = "gap";
  let cppNamespace = "::mlir::gap";
  let dependentDialects = ["::mlir::arith::ArithDialect", "::elsewhere::ElsewhereDialect"];
  let hasConstantMaterializer = 1;
}
def Other_Dialect : Dialect { let name = "other"; let cppNamespace = ""; }

def Gap_Shape : TypeDef<Gap_Dialect, "Shape"> {
  let mnemonic = "shape";
  let parameters = (ins ArrayRefParameter<"int64_t">:$sizes, "Type":$element, StringRefParameter<>:$label);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
}
def Other_Token : TypeDef<Other_Dialect, "Token"> { let mnemonic = "token"; }

def Gap_Colour : I32Enum<"Colour", "", [I32EnumCase<"red", 0>, I32EnumCase<"blue", 1>]> { let cppNamespace = "::mlir::gap"; }
def Gap_ColourAttr : EnumAttr<Gap_Dialect, Gap_Colour, "colour"> { let assemblyFormat = "`<` $value `>`"; }

def Gap_Costed : OpInterface<"Costed"> {
  let description = "Has no namespace.";
  let methods = [InterfaceMethod<"", "ColourAttr", "getCost">];
}

def Gap_PaintOp : Op<Gap_Dialect, "paint", [Pure, DeclareOpInterfaceMethods<Gap_Costed>]> {
  let arguments = (ins Gap_ColourAttr:$colour, Arith_FastMathAttr:$flags);
  let results = (outs Gap_Shape:$shape, Other_Token:$token);
  let assemblyFormat = "$colour `,` $flags attr-dict `:` qualified(type($shape))";
  let hasVerifier = 1;
}

def Gap_ConstantOp : Op<Gap_Dialect, "constant", [Pure, ConstantLike, NativeOpTrait<"FromTheirHeader">]> {
  let arguments = (ins I32Attr:$value);
  let results = (outs I32);
  let hasCustomAssemblyFormat = 1;
  let hasFolder = 1;
}

def Gap_WriteOp : Op<Gap_Dialect, "write", [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let arguments = (ins I32:$input);
  let assemblyFormat = "custom<Unwritten>($input) attr-dict";
  let hasCanonicalizeMethod = 1;
}

def Gap_LoopOp : Op<Gap_Dialect, "loop", [NoTerminator, DeclareOpInterfaceMethods<LoopLikeOpInterface>]> {
  let regions = (region AnyRegion:$body);
  let extraClassDeclaration = [{ size_t countInits() { return getInits().size(); } }];
}

def Gap_SameOp : Op<Gap_Dialect, "same", [Pure, SameOperandsAndResultType]> {
  let arguments = (ins Type<CPred<"isWord($_self)">, "word">:$input);
  let results = (outs AnyType:$output);
  let assemblyFormat = "custom<Starred>($input) attr-dict `:` type($input)";
  let hasFolder = 1;
}

def Gap_OddOp : Op<Gap_Dialect, "odd"> {
  let arguments = (ins I32Attr:$value);
  let hasVerifier = 1;
  let extraClassDefinition = [{
    LogicalResult $cppClass::verify() { return getValue() % 2 ? success() : emitOpError("is even"); }
  }];
}

def Gap_AskOp : Op<Gap_Dialect, "ask", [PredOpTrait<"it agrees", CPred<"agrees()">>]> {
  let extraClassDeclaration = [{ bool agrees(); }];
}

def Other_FuncOp : Op<Other_Dialect, "func", [FunctionOpInterface, IsolatedFromAbove, NoTerminator]> {
  let arguments = (ins SymbolNameAttr:$sym_name, TypeAttrOf<FunctionType>:$function_type,
                       OptionalAttr<DictArrayAttr>:$arg_attrs, OptionalAttr<DictArrayAttr>:$res_attrs);
  let regions = (region AnyRegion:$body);
  let extraClassDeclaration = [{
    ArrayRef<Type> getArgumentTypes() { return getFunctionType().getInputs(); }
    ArrayRef<Type> getResultTypes() { return getFunctionType().getResults(); }
    Region *getCallableRegion() { return &getBody(); }
  }];
}

def Gap_List : TypeDef<Gap_Dialect, "List"> {
  let mnemonic = "list";
  let parameters = (ins "Type":$element);
  let assemblyFormat = "`<` $element `>`";
  let genStorageClass = 0;
}

def : Pat<(Arith_RemUIOp $x, $x), (Arith_XOrIOp $x, $x)>;
def : Pat<(Gap_ConstantOp $value), (NativeCodeCall<"madeElsewhere($0)"> $value)>;
