// A plugin of both kinds: the dialect `bits`, with one op, and a function pass that lowers it.

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "llvm/Config/llvm-config.h"

using namespace mlir;

namespace {

// The lowest bit that is set.
struct LowestOp : Op<LowestOp, OpTrait::OneOperand, OpTrait::OneResult, OpTrait::SameOperandsAndResultType> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LowestOp)
  using Op::Op;
  static StringRef getOperationName() { return "bits.lowest"; }
  static ArrayRef<StringRef> getAttributeNames() { return {}; }
  LogicalResult verify() {
    return getOperand().getType().isSignlessInteger() ? success() : emitOpError("needs an integer");
  }
};

struct BitsDialect : Dialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(BitsDialect)
  static StringRef getDialectNamespace() { return "bits"; }
  explicit BitsDialect(MLIRContext *context) : Dialect("bits", context, TypeID::get<BitsDialect>()) {
    addOperations<LowestOp>();
  }
};

struct BitsToArith : PassWrapper<BitsToArith, OperationPass<func::FuncOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(BitsToArith)
  StringRef getArgument() const override { return "bits-to-arith"; }
  StringRef getDescription() const override { return "Lower the bits dialect to arith"; }
  void getDependentDialects(DialectRegistry &registry) const override { registry.insert<arith::ArithDialect>(); }

  void runOnOperation() override {
    getOperation().walk([](LowestOp op) {
      ImplicitLocOpBuilder builder(op.getLoc(), op);
      Value x = op.getOperand();
      Value zero = arith::ConstantIntOp::create(builder, x.getType(), 0);
      op->replaceAllUsesWith(arith::AndIOp::create(builder, x, arith::SubIOp::create(builder, zero, x)));
      op.erase();
    });
  }
};

} // namespace

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "bits", LLVM_VERSION_STRING,
          [](DialectRegistry *registry) { registry->insert<BitsDialect>(); }};
}

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "bits", LLVM_VERSION_STRING, [] { PassRegistration<BitsToArith>(); }};
}
