// What MLIR's C API lacks: a place in the registry for a pass that is written in Python, and watchers of the passes.

#include "mlir/Debug/BreakpointManagers/FileLineColLocBreakpointManager.h"
#include "mlir/Debug/Counter.h"
#include "mlir/Debug/Observers/ActionLogging.h"
#include "mlir/Debug/Observers/ActionProfiler.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Remark/RemarkStreamer.h"

#define EXPORTED extern "C" __attribute__((visibility("default")))

using namespace mlir;

namespace {

using Callback = bool (*)(const char *name, const char *options, Operation *op);

struct PythonPass : OperationPass<> {
  PythonPass(TypeID id, std::string name, Callback callback) : OperationPass<>(id), name(name), callback(callback) {}
  StringRef getName() const override { return name; }
  StringRef getArgument() const override { return name; }
  std::unique_ptr<Pass> clonePass() const override { return std::make_unique<PythonPass>(*this); }
  LogicalResult initializeOptions(StringRef text, function_ref<LogicalResult(const Twine &)>) override {
    options = text.str();
    return success();
  }
  void runOnOperation() override {
    if (!callback(name.c_str(), options.c_str(), getOperation()))
      signalPassFailure();
  }

  std::string name, options;
  Callback callback;
};

struct Watchers {
  MLIRContext *context;
  // hclopt asks questions of the IR by running passes too, and those are neither counted nor skipped.
  bool isOn = false;
  tracing::DebugCounter counter;
  tracing::ExecutionContext execution;
  tracing::FileLineColLocBreakpointManager places;
  std::optional<llvm::raw_fd_ostream> log, profile;
  std::optional<tracing::ActionLogger> logger;
  std::optional<tracing::ActionProfiler> profiler;
};

} // namespace

EXPORTED void addPass(const char *name, Callback callback) {
  static TypeIDAllocator ids;
  registerPass([id = ids.allocate(), name = std::string(name), callback] {
    return std::make_unique<PythonPass>(id, name, callback);
  });
}

EXPORTED Watchers *startWatching(MLIRContext *context) {
  auto *watchers = new Watchers{context};
  context->registerActionHandler([watchers](function_ref<void()> transform, const tracing::Action &action) {
    if (!watchers->isOn)
      return transform();
    watchers->execution([&] { watchers->counter(transform, action); }, action);
  });
  return watchers;
}

EXPORTED void switchWatching(Watchers *watchers, bool isOn) { watchers->isOn = isOn; }

EXPORTED void addCounter(Watchers *watchers, const char *tag, long skip, long count) {
  watchers->counter.addCounter(tag, skip, count);
}

EXPORTED void logActions(Watchers *watchers, int descriptor) {
  watchers->log.emplace(descriptor, /*shouldClose=*/false, /*unbuffered=*/true);
  watchers->execution.registerObserver(&watchers->logger.emplace(*watchers->log));
}

EXPORTED void logOnlyAt(Watchers *watchers, const char *file, long line, long column) {
  watchers->places.addBreakpoint(StringAttr::get(watchers->context, file).getValue(), line, column);
  watchers->logger->addBreakpointManager(&watchers->places);
}

EXPORTED void profileActions(Watchers *watchers, int descriptor) {
  watchers->profile.emplace(descriptor, /*shouldClose=*/false);
  watchers->execution.registerObserver(&watchers->profiler.emplace(*watchers->profile));
}

// `filters` are those for all remarks, and for the passed, missed, analysis and failed ones.
EXPORTED bool enableRemarks(Watchers *watchers, const char **filters, bool onlyFinal, const char *file, bool asYaml) {
  remark::RemarkCategories categories{filters[0], filters[1], filters[2], filters[3], filters[4]};
  std::unique_ptr<remark::detail::RemarkEmittingPolicyBase> policy;
  if (onlyFinal)
    policy = std::make_unique<remark::RemarkEmittingPolicyFinal>();
  else
    policy = std::make_unique<remark::RemarkEmittingPolicyAll>();
  MLIRContext &context = *watchers->context;
  if (!file)
    return succeeded(remark::enableOptimizationRemarks(context, nullptr, std::move(policy), categories, true));
  auto format = asYaml ? llvm::remarks::Format::YAML : llvm::remarks::Format::Bitstream;
  return succeeded(remark::enableOptimizationRemarksWithLLVMStreamer(context, file, format, std::move(policy), categories));
}

EXPORTED void stopWatching(Watchers *watchers, bool printCounters) {
  watchers->context->registerActionHandler(nullptr);
  if (auto *engine = watchers->context->getRemarkEngine())
    engine->getRemarkEmittingPolicy()->finalize();
  watchers->context->setRemarkEngine(nullptr);
  if (printCounters)
    watchers->counter.print(llvm::errs());
  delete watchers;
}
