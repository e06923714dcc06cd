// A pass plugin with one pass of each kind that hclopt treats differently.

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Remarks.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "llvm/Config/llvm-config.h"

using namespace mlir;

namespace {

struct Tag : PassWrapper<Tag, InterfacePass<FunctionOpInterface>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Tag)
  Tag() = default;
  Tag(const Tag &other) : PassWrapper(other) {}
  Option<std::string> word{*this, "word", llvm::cl::desc("What to tag with"), llvm::cl::init("tagged")};
  StringRef getArgument() const override { return "tag"; }
  StringRef getDescription() const override { return "Tag any function"; }
  void runOnOperation() override {
    getOperation()->setAttr(word, UnitAttr::get(&getContext()));
    remark::passed(getOperation().getLoc(), remark::RemarkOpts::name("Tagged").category("probes")) << "it is tagged";
  }
};

// Has the name of one of hclopt's pipelines.
struct Cleanup : PassWrapper<Cleanup, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Cleanup)
  StringRef getArgument() const override { return "cleanup"; }
  void runOnOperation() override {
    getOperation().walk([](Operation *op) {
      if (op->getName().getStringRef() == "arith.muli")
        abort();
    });
  }
};

} // namespace

// The library of the bindings lacks this operator, and MLIR's whole library has it.
extern "C" void printUnit(const IRUnit &unit) { llvm::errs() << unit; }

extern "C" __attribute__((visibility("default"))) PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "probes", LLVM_VERSION_STRING, [] {
            PassRegistration<Tag>();
            PassRegistration<Cleanup>();
            PassPipelineRegistration<>("tag-all", "", [](OpPassManager &pm) { pm.nestAny().addPass(std::make_unique<Tag>()); });
          }};
}
